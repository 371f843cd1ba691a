"""Search for Chinese, which has no spaces: index and query are cut into pairs of characters."""

import re

from sphinx.search.en import SearchEnglish

_TERMS = r"(?=([\u4e00-\u9fff]{2}))|([A-Za-z0-9_]+)"


class CharacterPairs(SearchEnglish):
    lang = "zh"
    js_splitter_code = (
        f"function splitQuery(query) {{ return [...query.matchAll(/{_TERMS}/g)]"
        ".map((found) => found[1] || found[2]); }"
    )

    def split(self, input: str) -> list[str]:
        return [pair or word for pair, word in re.findall(_TERMS, input)]
