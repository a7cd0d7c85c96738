"""The words for a secret, in the languages that have most speakers."""

from typing import Literal, NamedTuple

from extractor.collect.cleaning.values import compiled

# A person chooses a password, so it may look like anything. A phrase is several words, and a code is digits. A token is
# issued by a machine. A hint is a word beside which secrets often stand, and much else too.
Kind = Literal["password", "phrase", "code", "token", "hint"]

# In lower case. Those that end in ~ are stems, and those that begin with ^ are words only by themselves.
_WORDS: dict[Kind, str] = {
    "password": "password|passwd|pass word|passcode|^pw|^pwd|^pass|^psk|wifi key|wi-fi key|network key|requirepass"
    "|passwort~|passwört~|kennwort~|zugangsdaten|contraseña~|contrasena~|^clave|mot de passe|mots de passe|^mdp|^senha"
    "|palavra-passe|parola d'ordine|^parola|wachtwoord~|lösenord~|passord~|adgangskode~|salasan~|hasło|hasła|haslo"
    "|^heslo|^hesla|jelsz~|lozink~|şifre~|kata sandi|mật khẩu|парол~|κωδικ~|סיסמ~|كلمة المرور|كلمة السر|كلمة مرور"
    "|رمز عبور|पासवर्ड|পাসওয়ার্ড|รหัสผ่าน|密码|密碼|口令|パスワード|비밀번호|비번|패스워드|암호",
    "phrase": "passphrase|pass phrase|seed phrase|recovery phrase|secret phrase|seed words|mnemonic|助记词",
    "code": "^pin|^cvv|^cvc|^otp|security code|access code|door code|gate code|alarm code|backup code|recovery code"
    "|verification code|2fa code|unlock code|geheimzahl|пин-код|暗証番号|验证码",
    "token": "token|secret|credential|apikey|^key|^creds|токен~|секрет~|^ключ~|schlüssel|^clé|^chave|^chiave|^jeton"
    "|^klucz~|密钥|密鑰|秘钥|令牌|トークン|apiキー|シークレット|토큰|api 키",
    "hint": "login|log in|logged in|sign in|^auth|логин~",
}
CUES = {word.strip("^~"): (kind, word) for kind, words in _WORDS.items() for word in words.split("|")}

_REST_OF_A_NAME = r"(?:[_-]?(?:[A-Z]?[a-z]{1,20}+|[A-Z]{1,20}+|\d{1,4}+)){0,4}+"
_SAME_THING = r"(?i)(?:[_-]?(?:s|\d+|prod|production|live|dev|staging|test|base|key|value|string|plain|new|old))*"
_ABOUT_IT = r"(?i)(?:id|url|uri|name|file|path|dir|count|type|limit|usage|length|ref|arn|env|var|field|label)s?$"
_SECRET_KEY = (
    r"(?i)(?:api|access|secret|private|signing|encryption|master|licen[sc]e|auth|account|app|client|service|product"
    r"|recovery|admin|subscription|my)[ _.-]?$"
)
_OTHER_KEY = r"(?i)(?:primary|foreign|cache|sort|partition|public|idempotency|unique|row|object|host|session)[ _.-]?$"


class Label(NamedTuple):
    kind: Kind
    start: int
    end: int  # of the whole name that it is part of
    is_exact: bool  # `password_hint` and a bare `key` name something that may not be the secret itself
    is_english: bool


def label_at(text: str, start: int, cue: str) -> Label | None:
    """None where the cue is only part of another word, or names something about a secret."""
    kind, written = CUES[cue]
    end, before = start + len(cue), text[max(start - 14, 0) : start]
    is_joined = before[-1:].isalnum() and before[-1] < "\u0e00" and not (text[start].isupper() and before[-1].islower())
    if written[0] == "^" and is_joined and not (cue == "key" and compiled(_SECRET_KEY).search(before)):
        return None
    if written[-1] == "~":
        end = _end_of(r"[^\W\d_]{0,8}", text, end)
    rest = text[end : _end_of(_REST_OF_A_NAME, text, end)] if cue.isascii() else ""
    is_exact = compiled(_SAME_THING).fullmatch(rest) is not None
    runs_on = rest[:1].isalpha() and rest[0].isupper() == text[end - 1].isupper()
    is_plural = rest == "s" and before.endswith(("_", "-"))
    if (runs_on and not is_plural and (written[0] == "^" or not is_exact)) or compiled(_ABOUT_IT).search(rest):
        return None
    end += len(rest)
    if cue.isascii() and compiled(r"[A-Za-z\d]").match(text, end):  # in the middle of an id
        return None
    in_a_name = before.endswith(("_", ".", "--")) or is_joined
    if cue == "key":
        if compiled(_OTHER_KEY).search(before):
            return None
        is_named = before.endswith(("?", "&")) or (before.endswith("_") and text[start:end].isupper())
        is_exact &= is_named or compiled(_SECRET_KEY).search(before) is not None
    elif cue in ("pass", "pin") and not (in_a_name or text[end : end + 1] == "=" or text[start:end] == "PIN"):
        is_exact = False  # both are verbs too
        kind = "hint" if cue == "pass" and text[end : end + 1] not in ":\"'" else kind
    elif (text[start:end] == "PWD" and not in_a_name) or (cue == "token" and rest.lower() == "s"):
        is_exact = False
    return Label(kind, start, end, is_exact, is_english=cue.startswith(("pass", "pw")) and "wort" not in cue)


def _end_of(pattern: str, text: str, start: int) -> int:
    match = compiled(pattern).match(text, start)
    return match.end() if match else start
