//! How the provider that runs pixhook shows itself to people: the addresses of its two sites, and the brand that
//! the portal and the mail carry in place of pixhook's.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, bail, ensure};
use bytes::Bytes;
use url::Url;

use crate::model::FieldErrors;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    Console,
    Portal,
}

// Each is kept as an origin, as in `https://hooks.example.com`.
#[derive(clap::Args, Clone)]
pub struct Addresses {
    /// Where merchants reach the portal, for links and mail
    #[arg(long, env = "PIXHOOK_PUBLIC_URL", value_parser = |text: &str| origin(text, Site::Portal))]
    public_url: Option<String>,

    /// Where operators reach the console, for links and single sign-on
    #[arg(long, env = "PIXHOOK_CONSOLE_URL", value_parser = |text: &str| origin(text, Site::Console))]
    console_url: Option<String>,
}

impl Site {
    /// All of a site is under this path, so a proxy can publish one and not the other.
    pub fn root(self) -> &'static str {
        match self {
            Self::Console => "/console",
            Self::Portal => "/portal",
        }
    }

    /// Gives the whole address of a path inside this site, as reached at `origin`.
    pub fn url(self, origin: &str, path: &str) -> String {
        format!("{origin}{}{path}", self.root())
    }

    pub fn of(user: &crate::model::User) -> Self {
        if user.account_id.is_some() { Self::Portal } else { Self::Console }
    }

    /// Gives `wanted` if it is one of this site's pages, and otherwise its first page.
    pub fn own_page(self, wanted: &str) -> &str {
        let is_inside = wanted.strip_prefix(self.root()).is_some_and(|rest| rest.starts_with(['/', '?']));
        if is_inside && wanted.bytes().all(|byte| byte.is_ascii_graphic()) { wanted } else { self.root() }
    }
}

impl Addresses {
    pub fn origin(&self, site: Site) -> Option<&str> {
        match site {
            Site::Console => self.console_url.as_deref(),
            Site::Portal => self.public_url.as_deref(),
        }
    }

    /// Gives the address of a path at the site's own origin, or at `otherwise` if none is set.
    pub fn link(&self, site: Site, path: &str, otherwise: &str) -> String {
        site.url(self.origin(site).unwrap_or(otherwise), path)
    }

    /// Tells which site is meant by a request for `/` with this `Host` header.
    pub fn site_at(&self, host: &str) -> Site {
        let is_at = |site| self.origin(site).is_some_and(|origin| origin.rsplit('/').next() == Some(host));
        if is_at(Site::Portal) && !is_at(Site::Console) { Site::Portal } else { Site::Console }
    }
}

fn origin(text: &str, site: Site) -> Result<String, String> {
    let is_plain = |url: &Url| {
        let has_extras = !url.username().is_empty() || url.query().is_some() || url.fragment().is_some();
        let path = url.path().trim_end_matches('/');
        matches!(url.scheme(), "http" | "https") && !has_extras && (path.is_empty() || path == site.root())
    };
    let url = Url::parse(text.trim()).ok().filter(is_plain);
    let expected =
        || format!("expected an address such as https://hooks.example.com, with no path but {}", site.root());
    url.map(|url| url.origin().ascii_serialization()).ok_or_else(expected)
}

/// Each mail carries the logo.
const LOGO_BYTES: u64 = 256 * 1024;

#[derive(clap::Args, Clone)]
pub struct BrandSettings {
    /// The name that the portal and the mail carry
    #[arg(long, env = "PIXHOOK_BRAND_NAME")]
    brand_name: Option<String>,

    /// The logo beside it: a .png, .jpg, .webp or .svg file of at most 256 KiB
    #[arg(long, env = "PIXHOOK_BRAND_LOGO_FILE")]
    brand_logo_file: Option<PathBuf>,

    /// The colour of their buttons and links, as in #820ad1
    #[arg(long, env = "PIXHOOK_BRAND_COLOR")]
    brand_color: Option<Color>,
}

#[derive(Clone)]
pub struct Brand {
    name: Option<String>,
    pub logo: Option<Logo>,
    pub color: Option<Color>,
}

#[derive(Clone)]
pub struct Logo {
    pub media_type: &'static str,
    pub bytes: Bytes,
}

impl BrandSettings {
    pub fn load(&self) -> anyhow::Result<Brand> {
        let name = self.brand_name.as_deref().map(str::trim);
        if let Some(name) = name {
            let mut errors = FieldErrors::default();
            errors.check_name("PIXHOOK_BRAND_NAME", name);
            errors.into_result()?;
        }
        let read =
            |path: &Path| Logo::read(path).with_context(|| format!("PIXHOOK_BRAND_LOGO_FILE ({})", path.display()));
        let logo = self.brand_logo_file.as_deref().map(read).transpose()?;
        Ok(Brand { name: name.map(str::to_owned), logo, color: self.brand_color })
    }
}

impl Brand {
    pub const NONE: &'static Self = &Self { name: None, logo: None, color: None };

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("pixhook")
    }

    pub fn has_own_name(&self) -> bool {
        self.name.is_some()
    }
}

impl Logo {
    fn read(path: &Path) -> anyhow::Result<Self> {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        let media_type = match ending.to_str() {
            Some("png") => "image/png",
            Some("jpg" | "jpeg") => "image/jpeg",
            Some("webp") => "image/webp",
            Some("svg") => "image/svg+xml",
            _ => bail!("its name must end in .png, .jpg, .webp or .svg"),
        };
        let length = std::fs::metadata(path)?.len();
        ensure!((1..=LOGO_BYTES).contains(&length), "it has {length} bytes, and must have 1 to {LOGO_BYTES}");
        Ok(Self { media_type, bytes: std::fs::read(path)?.into() })
    }
}

/// WCAG asks this much contrast of ordinary text.
const READABLE: f64 = 4.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color([u8; 3]);

impl Color {
    const BLACK: Self = Self([0; 3]);
    const WHITE: Self = Self([255; 3]);
    /// No background of the light theme is darker than this.
    const LIGHT_GROUND: Self = Self([0xe4; 3]);
    /// No background of the dark theme is lighter than this.
    const DARK_GROUND: Self = Self([0x3c; 3]);

    /// Gives the colour for text that stands on this one.
    pub fn text_on_it(self) -> Self {
        if self.contrast(Self::WHITE) >= READABLE { Self::WHITE } else { Self::BLACK }
    }

    pub fn as_text_on_light(self) -> Self {
        self.shift(Self::BLACK, Self::LIGHT_GROUND)
    }

    pub fn as_text_on_dark(self) -> Self {
        self.shift(Self::WHITE, Self::DARK_GROUND)
    }

    /// Moves towards `goal` only until it can be read on `ground`.
    fn shift(self, goal: Self, ground: Self) -> Self {
        let mut shades = (0..=100).map(|percent| self.mixed_with(goal, percent));
        shades.find(|shade| shade.contrast(ground) >= READABLE).unwrap_or(goal)
    }

    fn mixed_with(self, other: Self, percent: u16) -> Self {
        let mix = |own: u8, others: u8| (u16::from(own) * (100 - percent) + u16::from(others) * percent) / 100;
        Self(std::array::from_fn(|index| mix(self.0[index], other.0[index]) as u8))
    }

    fn contrast(self, other: Self) -> f64 {
        let ratio = (self.luminance() + 0.05) / (other.luminance() + 0.05);
        ratio.max(1.0 / ratio)
    }

    fn luminance(self) -> f64 {
        let [red, green, blue] = self.0.map(|channel| match f64::from(channel) / 255.0 {
            dim @ ..=0.04045 => dim / 12.92,
            bright => ((bright + 0.055) / 1.055).powf(2.4),
        });
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }
}

impl FromStr for Color {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut digits = text.trim().trim_start_matches('#').to_owned();
        // As in CSS, #f80 stands for #ff8800.
        if digits.len() == 3 {
            digits = digits.chars().flat_map(|digit| [digit, digit]).collect();
        }
        let mut channels = [0; 3];
        hex::decode_to_slice(digits, &mut channels).map_err(|_| "expected a colour in hex, as in #820ad1")?;
        Ok(Self(channels))
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", hex::encode(self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_may_end_in_its_sites_path_and_in_no_other() {
        for text in ["https://Pix.example", " https://pix.example:443/ ", "https://pix.example/portal/"] {
            assert_eq!(origin(text, Site::Portal).as_deref(), Ok("https://pix.example"));
        }
        for text in ["pix.example", "ftp://pix.example", "https://pix.example/hooks", "https://a:b@pix.example"] {
            assert!(origin(text, Site::Portal).is_err(), "{text}");
        }
    }

    #[test]
    fn any_colour_gives_readable_text() {
        assert_eq!(Color::BLACK.contrast(Color::WHITE).round(), 21.0);
        for text in ["#820ad1", "FFCC00", "#fff", "#000", "#777777", "#00f"] {
            let color: Color = text.parse().unwrap();
            assert!(color.text_on_it().contrast(color) >= READABLE, "{text}");
            assert!(color.as_text_on_light().contrast(Color::LIGHT_GROUND) >= READABLE, "{text}");
            assert!(color.as_text_on_dark().contrast(Color::DARK_GROUND) >= READABLE, "{text}");
        }
        assert_eq!("#820AD1".parse::<Color>().unwrap().as_text_on_light().to_string(), "#820ad1");
        assert!(["red", "#12345", "#123456;}"].iter().all(|text| text.parse::<Color>().is_err()));
    }
}
