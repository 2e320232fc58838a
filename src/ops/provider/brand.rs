//! The provider's brand, which the portal and the mail carry in place of pixhook's.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use bytes::Bytes;

use super::color::Color;
use crate::model::FieldErrors;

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
