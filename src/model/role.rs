//! Who may do what. The APIs and the pages ask this table, and the manual's copy is tested against it.

use super::word_enum;

word_enum! {
    /// What a bearer token or a person may do.
    Role {
        Admin,
        Support,
        Viewer,
        Dashboard,
        Publisher,
        Metrics,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    Read,
    /// This covers replays, catch-ups and tests. None can make an event or choose where it goes.
    Resend,
    MakePortalLinks,
    Publish,
    ReadMetrics,
    /// This is all the rest.
    Change,
}

impl Permission {
    pub fn roles(self) -> &'static [Role] {
        use Role::{Admin, Dashboard, Metrics, Publisher, Support, Viewer};
        match self {
            Self::Read => &[Admin, Support, Viewer],
            Self::Resend => &[Admin, Support],
            Self::MakePortalLinks => &[Admin, Dashboard],
            Self::Publish => &[Admin, Publisher],
            Self::ReadMetrics => &[Admin, Support, Viewer, Metrics],
            Self::Change => &[Admin],
        }
    }
}

impl Role {
    pub fn may(self, permission: Permission) -> bool {
        permission.roles().contains(&self)
    }

    /// Lists the roles that an operator can have, or else one of an account's people.
    pub fn of_people(is_operator: bool) -> &'static [Self] {
        if is_operator { Permission::Read.roles() } else { &[Self::Admin, Self::Viewer] }
    }

    pub fn list(roles: &[Self], between: &str) -> String {
        roles.iter().map(Self::to_string).collect::<Vec<_>>().join(between)
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::Permission::{Change, MakePortalLinks, Publish, Read, ReadMetrics, Resend};
    use super::*;

    #[test]
    fn the_manual_has_this_table() {
        let manual = include_str!("../../docs/administration.md");
        let table: Vec<&str> = manual.lines().skip_while(|line| !line.starts_with("| May |")).take(8).collect();
        assert_eq!(table[0], format!("| May | `{}` |", Role::list(Role::VARIANTS, "` | `")));
        for (row, permission) in table[2..].iter().zip([Read, Resend, MakePortalLinks, Publish, ReadMetrics, Change]) {
            let ticks: Vec<bool> = row.trim_matches('|').split('|').skip(1).map(|cell| cell.trim() == "Yes").collect();
            assert_eq!(ticks, Role::VARIANTS.iter().map(|role| role.may(permission)).collect::<Vec<_>>(), "{row}");
        }
    }
}
