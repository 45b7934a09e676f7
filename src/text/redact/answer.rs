//! A secret that is given in answer to a question, which alone says what it is.

use super::names::{Kind, Name};
use super::scan::{Masked, next_word, replaced};
use super::sentence::{ends_its_phrase, seed_phrase};
use super::value::{Syntax, Value};
use crate::text::phrases::Words;

const RULE: &str = "answer";
/// A question that opens so is about a secret, and does not ask for it.
const ABOUT: &str = "how|where|when|why|should|shall";

/// `None` if the answer holds no secret that the question names.
pub fn mask(question: &str, answer: &str) -> Option<Masked> {
    let words = std::iter::successors(next_word(question, 0), |word| next_word(question, word.end));
    let mut places = Vec::new();
    for name in words.filter_map(|word| Name::at(&word)) {
        let line = name.word.before().rsplit('\n').next().unwrap_or_default();
        let is_asked_for = ends_its_phrase(&name) && !Words::new(line).opens_with(ABOUT);
        for part in answer.split("; ") {
            places.extend(seed_phrase(answer, part).filter(|_| is_asked_for));
            for word in part.split_whitespace() {
                let Some(value) = Value::read(answer, word) else { continue };
                let stands_out = word == part || value.quoted || word.contains(char::is_numeric);
                let syntax =
                    if is_asked_for && stands_out { Syntax::Sentence } else { Syntax::Nearby };
                // As in "password hashing", where a name with a digit is a likely answer.
                let kind = if is_asked_for { name.kind } else { name.kind.min(Kind::Secret) };
                places.extend(value.secret(kind, syntax));
                if is_generated(value.content) {
                    places.extend(value.secret(name.kind, Syntax::Sentence));
                }
            }
        }
    }
    places.sort_by_key(|place| place.start);
    let mut secrets = Vec::new();
    let text = replaced(answer, places.into_iter().map(|place| (RULE, place)), &mut secrets)?;
    Some(Masked { text, secrets })
}

fn is_generated(value: &str) -> bool {
    value.contains(char::is_numeric) && !super::shape::is_spelled(value)
}

#[cfg(test)]
mod tests {
    use super::super::{MASK, Redacted, Secrets};

    #[test]
    fn a_secret_that_was_asked_for_is_masked_and_watched() {
        for (question, answer, secret) in [
            ("What is the password for staging?", "Hx7pLm93kkWv", "Hx7pLm93kkWv"),
            ("Which API key should I use?", "Hx7pLm93kkWv", "Hx7pLm93kkWv"),
            ("Which token do you want?", "Take Hx7pLm93kkWv, please", "Hx7pLm93kkWv"),
            ("How do I get the API key?", "It is Hx7pLm93kkWv", "Hx7pLm93kkWv"),
            ("Wie lautet das Passwort?", "Sommer2024!", "Sommer2024"),
            ("Which store?\nWhat is DB_PASSWORD?", "Redis; hunter22", "hunter22"),
        ] {
            Secrets::default().watch(|| {
                let kept = Redacted::answer_to(question, answer);
                assert!(kept.contains(MASK) && !kept.contains(secret), "{question} {kept}");
                assert!(!Redacted::new(&format!("I tried {secret} there")).contains(secret));
            });
        }
    }

    #[test]
    fn other_answers_stay() {
        for (question, answer) in [
            ("Which password hashing do you want?", "Argon2id"),
            ("Where should I keep the password?", "Keychain"),
            ("Which API key should I use?", "The one in .env"),
            ("Which API key should I use?", "STRIPE_TEST_KEY"),
            ("Which build?", "Hx7pLm93kkWv"),
        ] {
            assert_eq!(&*Redacted::answer_to(question, answer), answer);
        }
    }
}
