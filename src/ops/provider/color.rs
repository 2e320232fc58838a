//! A brand's colour, and shades of it that can be read.

use std::fmt;
use std::str::FromStr;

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
