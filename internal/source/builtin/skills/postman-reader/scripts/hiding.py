"""Keeps an export's credentials out of the output."""

import re

HIDDEN = "[hidden]"
SECRET_NAME = re.compile(r"token|secret|pass(?:word|wd|phrase|code)?(?![a-z])|pwd|credential|cookie|session|signature|jwt|bearer|"
                         r"auth(?:orization)?(?![a-z])|(?:api|access|private|subscription|license|app|[-_])key|^(?:key|sig|pin|otp)$", re.I)
VARIABLE = re.compile(r"\{\{([^{}]+)\}\}")
# A value that can be no credential: an address of plain words, a version, a small number or a switch.
HARMLESS = re.compile(r"(https?://)?([\w-]+(\.[\w-]+)*\.[a-z]{2,12}|localhost|[\d.]{7,15})(:\d+)?(/[a-z._-]{0,20}\d{0,2})*|"
                      r"https?://[a-z-]+(:\d+)?/?|(/[a-z._-]{0,20}\d{0,2})+|v\d{1,2}(\.\d+)*|\d{1,5}|true|false|")
QUOTED = r"""(?P<quote>["'])(?P<value>(?:\\.|(?!(?P=quote)).)*)(?P=quote)"""
# A script gives a header as {key: "NAME", value: "TEXT"}. That key is no credential, although it is called one.
PAIR_NAME = r"""["']?\b(?:key|name)["']?\s*:\s*["'](?P<name>[\w.-]+)["']"""
PAIR_VALUE = r"""["']?\bvalue["']?\s*:\s*""" + QUOTED.replace("[\"']", "[\"'`]")
BETWEEN = r"""\s*,\s*(?:["']?\w+["']?\s*:\s*(?:["'][^"']*["']|\w+)\s*,\s*){0,2}?"""
HEADER_NAME = r"""key["']?\s*:\s*["'](?:[A-Za-z][a-z]{0,14}[_-]?)(?:(?<=[_-])[A-Za-z][A-Za-z]{0,14}[_-]?)*["']""" + BETWEEN + r"""["']?value["']?\s*:\s*["'`]"""
ASSIGNMENTS = [re.compile(pattern) for pattern in (
    PAIR_NAME + BETWEEN + PAIR_VALUE,
    PAIR_VALUE + BETWEEN + PAIR_NAME,
    rf"""(?<![\w.-])(?!{HEADER_NAME})(?P<name>[\w.-]+)["']?\s*(?::|===?|=)\s*""" + QUOTED,  # JSON, code and XML
    r"""\(\s*["'](?P<name>[\w.-]+)["']\s*,\s*""" + QUOTED,  # a script that sets a variable
    r'''"(?P<name>[\w.-]+)"\s*:\s*(?P<value>\d{4,})''',
    r"""(?:^|(?<=[?&;]))(?P<name>[\w.-]+)=(?P<value>[^&\s"'#]+)""",  # a query or a form
    r"(?<![\w.-])(?P<name>[\w.-]+)(?:: *(?:[A-Za-z]+ )?|=)(?P<value>(?=[A-Za-z_.~+/=-]*\d)[\w.~+/=-]{8,})",  # a header in prose, YAML or a shell
    r"<(?P<name>[\w:.-]+)(?:\s[^<>]*)?>(?P<value>[^<]+)<",
)]
SHAPES = re.compile(r"(?<=://)[^/\s@:]+:[^/\s@]+(?=@)|(?:(?<=Bearer )|(?<=Basic ))(?![a-z]+\b)[\w.~+/=-]{8,}|\beyJ[\w-]{8,}\.[\w.-]{8,}|"
                    r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k_live_|sk-|PMAK-|AKIA|AIza)[\w-]{16,}|"
                    r"(?:(?<= -u )|(?<= --user ))[^\s:]+:\S+|(?<=hooks\.slack\.com/services/)[\w/]+|-----BEGIN [A-Z ]*KEY-----[^-]*")


def is_literal(value):
    """Reports whether a value holds more than variables and the name of a scheme."""
    return bool(re.sub(r"(?i)^(bearer|basic|token)\b|[\s:]", "", VARIABLE.sub("", value)))


class Hider:
    def __init__(self):
        self.known = set()  # the values that were hidden somewhere, and so must be everywhere

    def hidden(self, value):
        if not is_literal(value):
            return value
        if len(value) >= 6:
            self.known.update([value, re.sub(r"(?i)^(bearer|basic|token) +(?=.{6})", "", value)])
        return HIDDEN

    def field(self, name, value):
        """Returns the value of a header, a parameter or a form's field."""
        return self.hidden(value) if SECRET_NAME.search(name) else self.text(value)

    def variable(self, name, value, is_secret):
        """Returns a variable's value only if it is plainly harmless: a credential may have any name."""
        if is_secret or SECRET_NAME.search(name) or re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=.-]{16,}", value) and not HARMLESS.fullmatch(value):
            return self.hidden(value)
        return value if HARMLESS.fullmatch(VARIABLE.sub("", value)) else HIDDEN

    def text(self, text):
        def hide_value(found):
            if not SECRET_NAME.search(found["name"]):
                return found[0]
            return found.string[found.start():found.start("value")] + self.hidden(found["value"]) + found.string[found.end("value"):found.end()]

        for pattern in ASSIGNMENTS:
            text = pattern.sub(hide_value, text)
        return SHAPES.sub(lambda found: self.hidden(found[0]), text)

    def everywhere(self, text):
        """Returns finished text without the values that are known by now. One that may be a plain word or a placeholder stays."""
        for value in sorted(self.known, key=len, reverse=True):
            if not re.fullmatch(r"<\w+>|\[hidden\]|[A-Z]?[a-z_ ]{1,15}", value):
                text = text.replace(value, HIDDEN)
        return text
