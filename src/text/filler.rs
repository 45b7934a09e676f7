//! Words that say nothing of a text's subject, in languages other than English. They are kept as
//! plain strings: a table of words would have to be set up each time that a hook starts.

use memchr::memmem;

use super::phrases::{Words, is_among};

/// In lower case and without accents, as terms are. Left out are "ai", "ci", "io" and the like,
/// which programmers use as names.
const LATIN: &str = concat!(
    // German
    " aber alle allem allen aller alles als also am ander andere anderen auch auf aus bei beim bin \
     bis bist bitte da dabei dafur damit danach danke dann darf das dass dein deine dem den denn \
     der des dich die dies diese diesem diesen dieser dieses dir doch dort du durch ein eine einem \
     einen einer eines einfach er es etwas euch fur ganz geht gibt gut hab habe haben hast hat \
     hatte hier ich ihm ihn ihnen ihr ihre immer ins ist ja jede jedem jeden jeder jedes jetzt \
     kann kannst kein keine keinen konnen konnte konntest mach mache machen macht mal man mehr \
     mein meine meinen mich mir mit mochte muss mussen musst nach nein neu neue neuen nicht \
     nichts nie niemals noch nun nur ob oder ohne schon sehr sein seine seit sich sie sind soll \
     sollen sollte sollten sondern sonst statt uber um und uns unser unsere unter viel vom von \
     vor wann war waren warum weil weiter welche wenn wer werden wie wieder wir wird wo wurde zu \
     zum zur zwischen benutze benutzen nutze nutzen verwende verwenden",
    // Spanish
    " ahora al algo algun alguna algunos alli antes aqui asi aunque bien cada como con cual cuando \
     de debe deben debes del desde despues donde dos el ella ellos en entonces entre era es esa \
     ese eso esos esta estan estar estas este esto estos estoy favor fue gracias ha hace hacer han \
     hasta hay haz la las le les lo los luego mas mi mis mismo mucho muy nada necesito ni nos \
     nosotros nuestra nuestro nueva nuevo nunca otra otro otros para pero poco por porque puede \
     pueden puedes pues que quien quiero se sea ser si siempre sin sino sobre solo son su sus \
     tambien tan te tenemos tengo tiene tienen toda todas todavia todo todos tu tus un una unas \
     uno unos usa usamos usar vamos vez ya yo",
    // Portuguese
    " agora ainda ao aos apenas ate bem com da das depois deve devem do ela ele eles em entao essa \
     esse estao eu faca fazer foi ha isso isto ja mais mesmo meu minha muito na nao nas nem nessa \
     nesse nesta neste nossa nosso nova novo num numa obrigado onde os ou outra outro pela pelo \
     pode podem pois pra precisa preciso qual quando quem quero sao seja sem sempre seu sim sua \
     tambem tem tenho ter tudo um uma voce vou",
    // French
    " ainsi alors apres au aucun aussi autre aux avant avec avez avoir avons ca ce cela celle \
     celui ces cest cet cette chaque chez comme dans deja depuis doit doivent donc elle elles \
     encore est et ete etre faire fais fait faut ici il ils jai jamais je leur leurs lui ma \
     maintenant mais meme merci mes moi mon ne nest non notre nous oui par parce pas peu peut \
     peux plait plus pour pourquoi pouvez puis quand quel quelle qui quil quoi rien sa sans ses \
     sil soit sont sous stp suis sur svp ta tes toi ton toujours tous tout toute toutes tres une \
     utilise utiliser utilisez veux vos votre vous",
    // Italian
    " abbiamo adesso agli alla alle allo allora altro anche ancora che chi cio col cosa cosi cui \
     dai dal dalla degli dei della delle dello devi devono di dopo dove ed essere fai fare favore \
     fra gia gli grazie hai hanno ho invece lei li loro mai mia mio molto negli nei nel nella \
     nelle noi nostro ogni ora per perche piu poi prima puo puoi quale quella quello questa queste \
     questi questo senza sia sono stato sua sui sul sulla suo tra tutte tutti tutto usare voglio",
    // Dutch
    " aan alleen alsjeblieft altijd bij dan dat deze dit door een geen gebruik graag heb hebben \
     heeft het hij hoe ik jij kan kun kunnen maar meer met mijn moet moeten naar niet nog nooit nu \
     om omdat ons onze ook op tot uit van voor waar wat wel wij wil worden wordt zijn zo zou",
    // Polish
    " aby ale bardzo bez by byc byl czy dla gdy gdzie jak jako jest jesli jeszcze juz ktora ktore \
     ktory lub mnie moze mozesz nad nigdy od oraz po prosze przed przez przy sie tak tam tego \
     tej ten teraz tez tutaj tylko tym uzywaj wszystkie za zawsze ze zeby",
    // Turkish and Indonesian
    " ama artık asla bana ben bir biz bu bunu cok daha degil gibi hep icin ile kadar lutfen nasıl \
     olan olarak sadece sen simdi sonra su ve veya zaman ada adalah akan atau bisa dari dengan \
     harus ini itu jangan jika juga kami ke kita pada saya selalu sudah tidak tolong untuk yang ",
);

/// Russian, then Ukrainian. Without accents, "й" is "и", "ё" is "е" and "ї" is "і".
const CYRILLIC: &str = " без более больше будет будем будут бы был была были было быть вам вас ваш \
    ведь везде весь вместо во вообще вот все всегда всего всем всех всю вы где да даваи даже делать \
    для до должен должна должно должны другие другои его ее еи ему если есть еще же за зачем здесь \
    из или им их каждого каждыи как какая какие какои когда которая которое которые которыи кто \
    куда ли лишь лучше меня между мне много может можешь можно мои моя мы на над надо нам нас наш \
    наша наше нашем наши не него нее нельзя нет ни никогда них ничего но новыи ну нужен нужна \
    нужно об один он она они оно опять от очень перед по под пожалуиста пока после потом потому \
    почему при про просто раз сам свои своих сделаи сделать себе себя сеичас снова со спасибо \
    сразу так такая также такие такои там тебе тебя тем теперь то тогда того тоже только том тот \
    тут ты уже хорошо хотя хочу чего чем через что чтоб чтобы эта эти этим этих это этого этои \
    этом этот эту используи используем используите использовать \
    або але би будь вже ви від вона вони він де дуже завжди зараз зроби коли ласка лише мене мені \
    ми може можна ніколи перед потрібно після також треба тільки це цеи цього цьому ця чи чому ще \
    що щоб як які якии якщо ";

/// Scripts without spaces are read in pairs of characters. A pair with one of these is grammar.
const PARTICLES: &str = "的了是在请把我你他她它们这那吗呢吧啊和与也就都不要很个些么给被还又或但而這個們嗎請\
    은는을를의에도와과께요다해하합습니세주것이가";
/// Chinese, Japanese and Korean words that any request has.
const PAIRS: &str = " 可以 可能 应该 應該 需要 必须 必須 一下 一定 一直 现在 現在 然后 然後 如果 因为 所以 已经 \
    之前 之后 以后 时候 所有 没有 沒有 如何 怎样 进行 使用 总是 始终 永远 谢谢 帮忙 里面 问题 目前 当前 \
    場合 必要 今後 絶対 全部 利用 항상 절대 모든 지금 그리 리고 우리 사용 제발 부탁 ";

/// Filler words that also mean something to a programmer who writes English.
const ALSO_ENGLISH: &str = "ada|bin|ca|com|den|der|des|die|door|dos|era|hat|ini|man|met|mit|non|op|os|\
    par|plus|pour|sans|ses|sin|solo|son|su|ten|todo|todos|ton|usa|van|war";

/// Whether the text is, at least in part, in another language than English.
pub fn is_foreign(text: &str) -> bool {
    text.chars().any(|c| c.is_alphabetic() && !c.is_ascii())
        || Words::new(text).iter().any(|word| is_filler(word) && !is_among(word, ALSO_ENGLISH))
}

/// `word` is in lower case and without accents, or is a pair of characters.
pub fn is_filler(word: &str) -> bool {
    let Some(first) = word.chars().next() else { return false };
    let list = match first {
        // Japanese writes its grammar in hiragana.
        _ if super::is_unspaced(first) && word.contains(is_hiragana) => return true,
        _ if super::is_unspaced(first) && word.chars().any(|c| PARTICLES.contains(c)) => {
            return true;
        }
        _ if super::is_unspaced(first) && bridges_fillers(word) => return true,
        _ if super::is_unspaced(first) => PAIRS,
        '\u{400}'..='\u{4ff}' => CYRILLIC,
        _ if !may_be_latin_filler(word) => return false,
        _ => LATIN,
    };
    memmem::find(list.as_bytes(), format!(" {word} ").as_bytes()).is_some()
}

/// Searching the list for each word of a prompt would cost more than looking the prompt up.
fn may_be_latin_filler(word: &str) -> bool {
    /// A bit for the hash of each word of the list.
    static BITS: [u8; 1 << 13] = {
        let (mut bits, mut hash, mut at) = ([0; 1 << 13], 0, 0);
        while at < LATIN.len() {
            if LATIN.as_bytes()[at] == b' ' {
                bits[hash as usize / 8] |= 1 << (hash % 8);
                hash = 0;
            } else {
                hash = hashed(hash, LATIN.as_bytes()[at]);
            }
            at += 1;
        }
        bits
    };
    let hash = word.bytes().fold(0, hashed);
    BITS[usize::from(hash / 8)] & (1 << (hash % 8)) != 0
}

const fn hashed(hash: u16, byte: u8) -> u16 {
    hash.wrapping_mul(31).wrapping_add(byte as u16)
}

/// Whether the pair is the end of one filler word and the start of another.
fn bridges_fillers(pair: &str) -> bool {
    let mut characters = pair.chars();
    let (Some(end), Some(start)) = (characters.next(), characters.next()) else { return false };
    PAIRS.contains(&format!("{end} ")) && PAIRS.contains(&format!(" {start}"))
}

fn is_hiragana(c: char) -> bool {
    ('\u{3040}'..='\u{309f}').contains(&c)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_listed_word_is_filler_and_its_neighbours_in_spelling_are_not() {
        assert!(LATIN.split_whitespace().all(is_filler));
        assert!(!["abe", "abers", "cart"].into_iter().any(is_filler));
    }
}
