"""Files that programs keep beside a corpus, and that hold none of it."""

import re
from pathlib import PurePath

from wordkin.records.sources import Source

_KINDS = {
    "a record of the job that wrote the folder": r"""
        (.*/)? ( _success | _(committed|started)_\w* | _(common_)?metadata | dataset_(infos?|dict)\.json )
        | .*\.( crc | md5 | sha1 | sha256 )
        | (.*/)? _(delta_log|spark_metadata)/[^/]*
    """,
    "a part of a web page, not its text": r"""
        .*\.( s?css | sass | less | [cm]?js | svg | map | webmanifest )
        | (.*/)? ( robots\.txt | sitemap[\w-]*\.xml | search[_-]?index\.json | objects\.inv )
    """,
    "a program's settings": r"""
        .*\.( lock | toml | ya?ml | ini | cfg | conf | config | jsonc | schema\.json | config\.json )
        | (.*/)? ( package(-lock)? | npm-shrinkwrap | [jt]sconfig[\w.]* | composer | bower | deno | datapackage )\.json
        | (.*/)? ( go\.(mod|sum) | requirements\.txt | makefile | dockerfile )
    """,
}
_PATTERNS = {kind: re.compile(pattern, re.VERBOSE) for kind, pattern in _KINDS.items()}


def sidecar_kind(source: Source) -> str | None:
    """What the file is, if its name shows that it is no corpus."""
    path = "/".join(PurePath(source.name).parts[-2:]).lower().removesuffix(".gz")
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(path)), None)
