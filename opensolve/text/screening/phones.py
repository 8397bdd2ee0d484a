"""Tell phone numbers from other numbers, by their form or by the words before them."""

import re

import phonenumbers
from phonenumbers import PhoneNumber, PhoneNumberType

from opensolve.text.screening.identifiers import NUMBER_END, digits_of


def _form(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?:{pattern}){NUMBER_END}", re.ASCII)


_NEXT_DIGIT = r"(?:(?:[ .-]| ?\(|\)[ -]?)?\d)"
_INTERNATIONAL = re.compile(rf"\(?(?:\+|00(?=[1-9]\d{{0,2}}[ )-]))([1-9]{_NEXT_DIGIT}{{6,16}})", re.ASCII)
_GROUP = _form(r"\d+")
# Nearly any ten digits are a valid number in some country. So one without a country code must have a phone number's
# format, and be in the numbering plan of a country that uses that format.
_NATIONAL = [
    (_form(r"(?:1[ .-]?)?(?:\([2-9]\d\d\)[ -]?\d{3}[ .-]?|[2-9]\d\d(?:[ -][2-9]\d\d-|\.[2-9]\d\d\.))\d{4}"), "US"),
    (_form(r"(?:\(?(?:00)?86\)?[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}"), "CN"),
    (_form(r"0[1-9](?:[ .-]\d\d){4}"), "FR"),
    (_form(r"\([1-9]\d\) ?9?\d{4}-\d{4}"), "BR"),
    (_form(r"8[ -]?\(?\d{3}\)?[ -]?\d{3}-\d\d-\d\d"), "RU"),
    (_form(r"07\d{9}"), "GB"),
    (
        _form(r"(?:\(0[1-9]\d{0,3}\) ?|0[1-9]\d{0,3}[ /-])(?:\d{3,4}[ -]\d{3,4}|\d{3} \d\d \d\d|\d{6,8})"),
        "DE GB CN JP IN KR ID AU TR NG",
    ),
]
_ANY = _form(rf"\(?\+?\d{_NEXT_DIGIT}{{6,12}}")
_CUE = re.compile(
    r"(?:(?<![a-zà-ÿа-я])(?:t[eé]l|(?:t[eé]l[eé]|cell)?phone|tel[eé]f[oó]n\w{0,7}"
    r"|telefoon\w{0,6}|mobile?|m[oó]vil|cell|celular"
    r"|cellulare|handy\w{0,6}|rufnummer|portable|fax|call|dial|whatsapp"
    r"|(?:my|his|her|contact) number|mi número|meu número"
    r"|mon numéro|meine nummer|ll[aá]m[ae]\w{0,3}|appel\w{1,2}(?:-moi)?"
    r"|ligue|chiamami|тел|телефон\w{0,2}|(?:по)?звони\w{0,2}"
    r"|(?:text|reach|contact|ring) (?:me|us|him|her)|هاتف\w?|جوال\w?|फ़?ोन|मोबाइल|điện thoại|nomor hp)"
    r"(?:[ _-]?(?:me|us|him|her|them|back|at|on|is|number|num|no|nr|es|al|ist|lautet|est|le|au|é|è)){0,3}"
    r"|(?:电话|電話|手机|手機|致电|拨打|联系|座机|传真|携帯|連絡先|전화|휴대폰"
    r"|연락처)(?:号码|號碼|番号|번호|号|方式|我|是|为|打|は|는|은){0,3})"
    r"\Z",
    re.IGNORECASE,
)
_AFTER_CUE = " \t\r\n:=.\"'*#>-"
_OTHER_NUMBER = re.compile(
    r"[+-]?\d+\.\d+$|\d{1,3}(?:\.\d{1,3}){3}$|(?:19|20)\d\d[.-]\d\d?[.-]\d\d?\b|\d\d?[.-]\d\d?[.-](?:19|20)\d\d\b"
    r"|(?:19|20)\d\d-(?:19|20)\d\d$|[01 ]+$"
)
_ARITHMETIC = re.compile(r"(?:[=^%<×÷]|[ \d][*/+-]) ?\Z")
# Reserved for fiction, a Chinese company's service line, or plainly made up.
_UNREAL = re.compile(
    r"1?555\d{7}|(?:1?\d{3})?55501\d\d|400\d{7}|(?:0|440?)(?:7700900|2079460)\d{3}"
    r"|0?1?1234567(?:8|89|890)?|0?9876543210?|5551234|\d*0{6}"
)


def match_phone(text: str, start: int, before: str) -> int | None:
    """The end of the phone number that starts here. Later words are ignored, as a stream has shown it by then."""
    if found := _international(text, start) or _national(text, start, before):
        end, number = found
        if phonenumbers.number_type(number) == PhoneNumberType.TOLL_FREE:
            return None
    elif _follows_cue(before) and (bare := _ANY.match(text, start)):
        end = bare.end()
    else:
        return None
    digits = digits_of(text[start:end])
    return None if _OTHER_NUMBER.match(text[start:end]) or _UNREAL.fullmatch(digits) or len(set(digits)) <= 2 else end


def phone_identity(value: str) -> str:
    """The last nine digits, which are the same with and without a country code or a trunk prefix."""
    return digits_of(value)[-9:]


def _international(text: str, start: int) -> tuple[int, PhoneNumber] | None:
    """Another number may follow after a space, so the last groups are dropped until the rest is a phone number."""
    if not (written := _INTERNATIONAL.match(text, start)):
        return None
    possible = None
    for group in reversed(list(_GROUP.finditer(text, written.start(1), written.end() + 2))):
        digits = text[written.start(1) : group.end()]
        if len(digits) < 8 or not (number := _parse(f"+{digits}", None)):
            continue
        if phonenumbers.is_valid_number(number) and (len(digits) > 10 or not digits.isdigit()):
            return group.end(), number
        # A range may have been opened since the library was released.
        if not possible and len(digits_of(digits)) > 10 and phonenumbers.is_possible_number(number):
            possible = group.end(), number
    return possible


def _national(text: str, start: int, before: str) -> tuple[int, PhoneNumber] | None:
    for form, regions in _NATIONAL:
        if not (written := form.match(text, start)) or len(digits_of(written[0])) < 10:
            continue
        if written[0].isdigit() and (_ARITHMETIC.search(before) or int(written[0]) % 4096 == 0):
            continue  # bare digits may as well be a sum, or a size in bytes
        for region in regions.split():
            # The North American form says enough by itself, and new area codes open every year.
            accepts = phonenumbers.is_possible_number if region == "US" else phonenumbers.is_valid_number
            if (number := _parse(written[0], region)) and accepts(number):
                return written.end(), number
    return None


def _parse(number: str, region: str | None) -> PhoneNumber | None:
    try:
        return phonenumbers.parse(number, region)
    except phonenumbers.NumberParseException:
        return None


def _follows_cue(before: str) -> bool:
    words = before.rstrip(_AFTER_CUE)
    return words[-1:].isalpha() and bool(_CUE.search(words))  # the cheap first test skips tables of numbers
