//! Where a request comes from.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use http::HeaderMap;
use ipnet::IpNet;

/// Stands for a client that a trusted proxy could not name. It must not pass for the proxy itself.
const UNKNOWN: IpAddr = IpAddr::V4(Ipv4Addr::UNSPECIFIED);

/// The nearest hop that is not a trusted proxy. Each proxy appends to `X-Forwarded-For`, so all
/// that stands to the left of that hop is only the client's word.
pub fn client_address(headers: &HeaderMap, peer: IpAddr, trusted_proxies: &[IpNet]) -> IpAddr {
    let lines = headers.get_all("x-forwarded-for").into_iter().rev();
    let hops = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b',')).map(<[u8]>::trim_ascii);
    let mut address = peer.to_canonical();
    for hop in hops.filter(|hop| !hop.is_empty()) {
        if !trusted_proxies.iter().any(|proxies| proxies.contains(&address)) {
            break;
        }
        let Some(earlier) = parse(hop) else { return UNKNOWN };
        address = earlier.to_canonical();
    }
    address
}

/// Some proxies add a port, or brackets.
fn parse(hop: &[u8]) -> Option<IpAddr> {
    let text = str::from_utf8(hop).ok()?;
    text.parse().map(|socket: SocketAddr| socket.ip()).or_else(|_| text.trim_matches(['[', ']']).parse()).ok()
}

#[cfg(test)]
mod tests {
    use http::HeaderValue;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn address_of(lines: &[Vec<u8>], peer: IpAddr) -> IpAddr {
        let mut headers = HeaderMap::new();
        for line in lines {
            headers.append("x-forwarded-for", HeaderValue::from_bytes(line).unwrap());
        }
        client_address(&headers, peer, &["10.0.0.0/8".parse().unwrap()])
    }

    fn proxy() -> impl Strategy<Value = IpAddr> {
        any::<[u8; 3]>().prop_map(|[b, c, d]| IpAddr::from([10, b, c, d]))
    }

    fn client() -> impl Strategy<Value = IpAddr> {
        any::<IpAddr>().prop_filter("not a proxy", |address| !address.to_canonical().to_string().starts_with("10."))
    }

    fn claim() -> impl Strategy<Value = Vec<u8>> {
        prop_oneof![
            proxy().prop_map(|proxy| proxy.to_string().into_bytes()),
            prop::collection::vec(0x80..=0xffu8, 0..9)
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn nothing_that_a_client_claims_changes_its_address(
            claim in claim(), client in client(), port: Option<u16>,
            inner in prop::collection::vec(proxy(), 0..3), peer in proxy(), one_line: bool,
        ) {
            let spelt = port.map_or(client.to_string(), |port| SocketAddr::new(client, port).to_string());
            let mut hops = vec![claim, spelt.into_bytes()];
            hops.extend(inner.iter().map(|proxy| proxy.to_string().into_bytes()));
            let lines = if one_line { vec![hops.join(&b", "[..])] } else { hops };
            prop_assert_eq!(address_of(&lines, peer), client.to_canonical());
        }

        #[test]
        fn only_a_trusted_proxy_is_believed(claim in claim(), peer in client()) {
            prop_assert_eq!(address_of(&[claim], peer), peer.to_canonical());
        }
    }

    #[test]
    fn a_client_that_the_proxy_could_not_name_is_not_the_proxy() {
        let proxy = "10.0.0.1".parse().unwrap();
        assert_eq!(address_of(&[b"10.0.0.2, unknown".to_vec()], proxy), UNKNOWN);
        assert_eq!(address_of(&[], proxy), proxy);
    }
}
