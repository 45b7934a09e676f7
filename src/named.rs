//! Enums whose variants have one fixed spelling in JSON, SQL and on the command line.

/// Declares such an enum, with `ALL`, `as_str`, `Display`, `FromStr` and serde support.
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $name:ident as $what:literal {
        $($(#[$variant_meta:meta])* $variant:ident = $text:literal),+ $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $text)] $variant),+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text),+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = anyhow::Error;

            fn from_str(text: &str) -> anyhow::Result<Self> {
                for value in Self::ALL {
                    if value.as_str().eq_ignore_ascii_case(text.trim()) {
                        return Ok(*value);
                    }
                }
                let known = [$($text),+].join(", ");
                anyhow::bail!("unknown {} {text:?}; use one of: {known}", $what)
            }
        }
    };
}

pub(crate) use named_enum;
