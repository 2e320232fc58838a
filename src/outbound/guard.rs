//! Where a request may go: to globally routable addresses, and to the networks that the operator allows.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use ipnet::{IpNet, Ipv4Net, Ipv6Net};

use super::Target;
use crate::model::{ErrorKind, Failure, message};

/// These come from IANA's IPv4 Special-Purpose Address Registry, with multicast and one cloud's exception.
const NOT_GLOBAL_V4: [Ipv4Net; 16] = [
    v4([0, 0, 0, 0], 8),        // "this network", which reaches this host
    v4([10, 0, 0, 0], 8),       // private
    v4([100, 64, 0, 0], 10),    // carrier-grade NAT
    v4([127, 0, 0, 0], 8),      // loopback
    v4([168, 63, 129, 16], 32), // Azure's host agent: a public number that is local to every machine there
    v4([169, 254, 0, 0], 16),   // link-local, where clouds keep their metadata
    v4([172, 16, 0, 0], 12),    // private
    v4([192, 0, 0, 0], 24),     // protocol assignments
    v4([192, 0, 2, 0], 24),     // documentation
    v4([192, 88, 99, 0], 24),   // 6to4 relays
    v4([192, 168, 0, 0], 16),   // private
    v4([198, 18, 0, 0], 15),    // benchmarking
    v4([198, 51, 100, 0], 24),  // documentation
    v4([203, 0, 113, 0], 24),   // documentation
    v4([224, 0, 0, 0], 4),      // multicast
    v4([240, 0, 0, 0], 4),      // reserved, and broadcast
];

/// Loopback, link-local, unique-local, multicast and IPv4-compatible addresses all lie outside it.
const GLOBAL_UNICAST: Ipv6Net = v6(0x2000, 0, 3);
const NOT_GLOBAL_V6: [Ipv6Net; 3] = [
    v6(0x2001, 0, 23),     // protocol assignments, Teredo among them
    v6(0x2001, 0xdb8, 32), // documentation
    v6(0x3fff, 0, 20),     // documentation
];
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);
const SIX_TO_FOUR: Ipv6Net = v6(0x2002, 0, 16);

#[derive(Clone)]
pub struct Guard {
    allowed: Arc<[IpNet]>,
}

impl Guard {
    pub fn new(allowed: Vec<IpNet>) -> Self {
        Self { allowed: allowed.into() }
    }

    /// Judges a URL whose host is an IP address. A name is judged as it is resolved, at each connection.
    pub fn check(&self, target: &Target) -> Result<(), Failure> {
        match target.literal() {
            Some(address) if !self.permits(address) => {
                Err(Failure::new(ErrorKind::BlockedAddress, message!("attempt-private-address", address)))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn permits(&self, address: IpAddr) -> bool {
        let address = address.to_canonical();
        if self.allowed.iter().any(|network| network.contains(&address)) {
            return true;
        }
        match address {
            IpAddr::V4(address) => is_global_v4(address),
            IpAddr::V6(address) => is_global_v6(address),
        }
    }
}

fn is_global_v4(address: Ipv4Addr) -> bool {
    !NOT_GLOBAL_V4.iter().any(|network| network.contains(&address))
}

fn is_global_v6(address: Ipv6Addr) -> bool {
    let embedded_at = |shift: u32| Ipv4Addr::from_bits((address.to_bits() >> shift) as u32);
    if NAT64.contains(&address) {
        is_global_v4(embedded_at(0))
    } else if SIX_TO_FOUR.contains(&address) {
        is_global_v4(embedded_at(80))
    } else {
        GLOBAL_UNICAST.contains(&address) && !NOT_GLOBAL_V6.iter().any(|network| network.contains(&address))
    }
}

const fn v4([a, b, c, d]: [u8; 4], prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, d), prefix)
}

const fn v6(first: u16, second: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(first, second, 0, 0, 0, 0, 0, 0), prefix)
}
