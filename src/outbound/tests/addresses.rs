//! The guard as a pure function: nothing here opens a socket.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net};
use proptest::prelude::*;

use crate::outbound::{Guard, Target};

fn passes(guard: &Guard, host: &str) -> bool {
    guard.check(&Target::parse(&format!("https://{host}/hook")).unwrap()).is_ok()
}

/// Any address would nearly always be public, so half start as the special ranges do.
fn any_ipv4() -> impl Strategy<Value = Ipv4Addr> {
    let starts = vec![[0, 0], [10, 9], [100, 64], [127, 0], [169, 254], [172, 31], [192, 168], [198, 19], [240, 0]];
    let special = (prop::sample::select(starts), any::<[u8; 2]>()).prop_map(|([a, b], [c, d])| [a, b, c, d]);
    prop_oneof![special, any::<[u8; 4]>()].prop_map(Ipv4Addr::from)
}

fn spellings(address: Ipv4Addr) -> Vec<String> {
    let ([a, b, c, d], number) = (address.octets(), address.to_bits());
    let high = number >> 16;
    let low = number & 0xffff;
    let full_width = |letter: char| char::from_u32(letter as u32 + 0xfee0).unwrap();
    vec![
        format!("{address}."),
        format!("{number}"),
        format!("0x{number:X}"),
        format!("0{a:o}.0{b:o}.0x{c:x}.{d}"),
        format!("{a}.{}", number & 0xff_ffff),
        format!("{a}%2e{b}%2E{c}.{d}"),
        address.to_string().chars().map(full_width).collect(),
        format!("public.example:secret@{address}:8443"),
        format!("[::ffff:{address}]"),
        format!("[0:0:0:0:0:FFFF:{high:x}:{low:x}]"),
        format!("[64:ff9b::{address}]"),
        format!("[2002:{high:x}:{low:x}::1]"),
    ]
}

#[test]
fn ranges_end_where_they_should() {
    let guard = Guard::new(Vec::new());
    let blocked = "0.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.255.255.254 169.254.0.1 172.16.0.0 \
        172.31.255.255 192.0.0.8 192.168.0.0 198.18.0.0 198.19.255.255 224.0.0.1 255.255.255.255 \
        [::] [::1] [::10.0.0.1] [::ffff:0:10.0.0.1] [64:ff9b:1::1] [100::1] [2001::1] [2001:db8::1] [3fff::1] \
        [fc00::1] [fdff::1] [fe80::1] [fec0::1] [ff02::1]";
    let public = "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 172.15.255.255 \
        172.32.0.0 192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255 [2001:200::1] [2001:db9::1] [2804::1]";
    assert_eq!(blocked.split(' ').find(|host| passes(&guard, host)), None);
    assert_eq!(public.split(' ').find(|host| !passes(&guard, host)), None);
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn every_spelling_of_an_address_gets_its_verdict(address in any_ipv4()) {
        let guard = Guard::new(Vec::new());
        let verdict = guard.permits(address.into());
        for host in spellings(address) {
            prop_assert_eq!(passes(&guard, &host), verdict, "{}", host);
        }
    }

    #[test]
    fn blocks_all_that_the_standard_library_calls_special(v4 in any_ipv4(), v6 in any::<u128>()) {
        let guard = Guard::new(Vec::new());
        let v6 = Ipv6Addr::from_bits(v6);
        if v4.is_private() || v4.is_loopback() || v4.is_link_local() || v4.is_multicast() || v4.is_documentation() {
            prop_assert!(!guard.permits(v4.into()));
        }
        if v6.is_unique_local() || v6.is_unicast_link_local() || v6.is_multicast() {
            prop_assert!(!guard.permits(v6.into()));
        }
    }

    #[test]
    fn an_allowed_network_opens_itself_and_no_more(member in any_ipv4(), prefix in 8..=32u8, address in any_ipv4()) {
        let network = Ipv4Net::new(member, prefix).unwrap();
        let guard = Guard::new(vec![IpNet::V4(network)]);
        let strict = Guard::new(Vec::new());
        prop_assert!(guard.permits(member.into()) && guard.permits(IpAddr::V6(member.to_ipv6_mapped())));
        prop_assert_eq!(guard.permits(address.into()), network.contains(&address) || strict.permits(address.into()));
    }
}
