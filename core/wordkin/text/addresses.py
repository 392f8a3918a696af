"""Email and web addresses, which must never become words.

Models tokenize by these rules for good, so a change needs a new number in `Tokenizer.rules`.
"""

import re

import regex

from wordkin import lazy
from wordkin.text.characters import BLANK, IN_ADDRESS, UNSPACED

# Without md and py, which end the names of files far more often.
_COUNTRIES = """
    ac ad ae af ag ai al am ao aq ar as at au aw ax az ba bb bd be bf bg bh bi bj bm bn bo br bs bt bw by bz ca cc cd cf
    cg ch ci ck cl cm cn co cr cu cv cw cx cy cz de dj dk dm do dz ec ee eg er es et eu fi fj fk fm fo fr ga gd ge gf gg
    gh gi gl gm gn gp gq gr gs gt gu gw gy hk hm hn hr ht hu id ie il im in io iq ir is it je jm jo jp ke kg kh ki km kn
    kp kr kw ky kz la lb lc li lk lr ls lt lu lv ly ma mc me mg mh mk ml mm mn mo mp mq mr ms mt mu mv mw mx my mz na nc
    ne nf ng ni nl no np nr nu nz om pa pe pf pg ph pk pl pm pn pr ps pt pw qa re ro rs ru rw sa sb sc sd se sg sh si sk
    sl sm sn so sr ss st su sv sx sy sz tc td tf tg th tj tk tl tm tn to tr tt tv tw tz ua ug uk us uy uz va vc ve vg vi
    vn vu wf ws ye yt za zm zw рф укр бел срб
"""
_GENERIC = """
    aero agency app art asia bio biz blog cat chat click cloud club com coop corp design dev digital edu email example
    fun gle goog google gov host icu info ink int jobs lan link live local media mil mobi museum name net network news
    one onion online org page pro pub shop site social space store studio tech test tools top travel vip website wiki
    world xyz zone
"""
_DOMAIN = "|".join((_COUNTRIES + _GENERIC).split())
_REST = rf"[\S--{UNSPACED}]*+"
_PART = rf"[{IN_ADDRESS}．＿－]"
_SIGN_OF_ADDRESS = re.compile(r"[@＠﹫/:=]|[wW]\.")
# The look-behind lets an address start only where its run of characters does, which keeps the scan linear.
_ADDRESS = lazy.pattern(
    rf"""
      (?i: \b(?:https?|s?ftp|file|wss?):// | https?:// | \bmailto: | \bwww\. ) {_REST}
    | (?<!{_PART}) {_PART}++ (?:
          [@＠﹫] (?![\d.]++(?!{_PART})) {_PART}++                          # but not recall@10
        | (?<=\w\.\p{{Ll}}{{2,24}}) (?= /[@~] | /?[\w/.-]{{0,200}}+\?\w++= ) {_REST}
        | (?=[/:]) (?<!(?i:\b(?:asp|ado|vb|ml)\.net))
          (?<= \w\.(?: {_DOMAIN} | (?i:com|org|net|edu|gov) (?:\.[a-z]{{2}})? )   # but not late.It/they
             | [\p{{Lu}}\d]\.(?:{_DOMAIN.upper()}) )
          (?::\d{{2,5}})? / {_REST}
      )
    """,
    regex.VERBOSE | regex.VERSION1,
)

_SIGN_OF_DISGUISE = re.compile(r"[%\[({](?:40|2540| ?[aA][tT] ?[\])}])")
_AT, _DOT = (rf"[ ]? [\[({{] [ ]? {word} [ ]? [\])}}] [ ]?" for word in ("at", "dot"))
_NAME = rf"(?: (?!%(?:25)?40) {IN_ADDRESS} )++"
_DISGUISED = lazy.pattern(
    rf"""
    (?<!{IN_ADDRESS}) {_NAME} (?: {_DOT} {_NAME} ){{0,4}}+ (?: {_AT} | %(?:25)?40 )
    [\w-]{{1,63}}+ (?: (?: \. | {_DOT} ) (?=[a-z]) [a-z0-9-]{{1,63}}+ ){{1,5}}+
    """,
    regex.VERBOSE | regex.VERSION1 | regex.IGNORECASE,
)


def without_addresses(string: str) -> str:
    """Put a space for each address in a string that has no white space."""
    return _ADDRESS.sub(" ", string) if _SIGN_OF_ADDRESS.search(string) else string


def without_disguised_addresses(text: str) -> str:
    """Blank out `jane%40example.org` and `jane [at] example [dot] org`."""
    # Each test is many times quicker than the next, and all of a corpus passes through here.
    if ("%" in text or "(" in text or "[" in text or "{" in text) and _SIGN_OF_DISGUISE.search(text):
        return _DISGUISED.sub(BLANK, text)
    return text
