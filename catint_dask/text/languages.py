"""Languages: their names, their stop words, and a guess at which one a catalog is in."""

# ruff: noqa: RUF001 (the Cyrillic letters are meant)

import pyarrow as pa
import pyarrow.compute as pc
import Stemmer

from catint_dask.errors import CatintError

_CODES = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german",
    "el": "greek", "en": "english", "es": "spanish", "et": "estonian", "eu": "basque",
    "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi", "hu": "hungarian",
    "hy": "armenian", "id": "indonesian", "it": "italian", "ja": "japanese", "ko": "korean",
    "lt": "lithuanian", "ne": "nepali", "nl": "dutch", "no": "norwegian", "pl": "polish",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish",
    "ta": "tamil", "th": "thai", "tr": "turkish", "zh": "chinese",
}  # fmt: skip

_UNSTEMMED = ("chinese", "japanese", "korean", "thai", "none")

_STOP_WORDS = {
    "english": """a about after all also an and any are as at be been before being between both
        but by can could did do does during each for from had has have he her here him his how i if
        in into is it its itself may might more most much must my no nor not of on only or other our
        s shall she should so some such t than that the their them then there these they this those
        through thus to too until upon us very was we were what when where whether which while who
        whom whose why will with within without would you your""",
    "german": """aber alle als also am an auch auf aus bei beim bis da dabei damit dann das dass dem
        den denn der deren des die dies diese diesem diesen dieser dieses doch durch ein eine einem
        einen einer eines er es für gegen hat haben ich ihr ihre ihren im in ist kann können mit
        nach nicht noch nur oder ohne sein seine sich sie sind so sowie um und uns unter über vom
        von vor war was wenn werden wie wir wird wurde wurden zu zum zur zwischen""",
    "spanish": """a al algo como con cual cuando de del desde donde e el ella ellos en entre era es
        esa ese eso esta estas este esto estos fue ha han hasta hay la las le les lo los mas más me
        mi muy ni no nos o para pero por porque que qué se ser si sobre son su sus también tiene
        todo todos tu un una unas uno unos y ya""",
    "french": """à au aussi aux avec c ce ces cette comme d dans de des du elle en entre est et été
        être il ils je l la le les leur leurs mais ne nos notre nous on ont ou où par pas plus pour
        qu que qui s sa se ses son sont sur tous tout un une vos votre vous y""",
    "italian": """a ad agli ai al alla alle anche che chi ci come con da dai dal dalla degli dei del
        dell della delle di e è ed gli ha i il in l la le lo ma nei nel nella non o per più questa
        questo se si sono su sua sul sulla suo tra un una uno""",
    "portuguese": """a à ao aos as às com como da das de do dos e é ela ele em entre essa esse esta
        este foi mais mas muito na não nas no nos o os ou para pela pelo por que são se ser seu
        seus sua suas também tem um uma""",
    "dutch": """aan al als bij dan dat de deze die dit door een en er haar heeft het hij hun ik in
        is je maar met naar niet nog of om ons onze ook op over te tot u uit uw van voor was wat we
        wij worden wordt ze zich zij zijn""",
    "russian": """а без бы был была были было быть в вам вас во вот все вы да для до его ее её если
        есть еще ещё же за и из или им их к как ко когда которые который ли мы на над не нет ни но о
        об он она они от по под при с со так также то только у уже что чтобы эта эти это этот я""",
    "swedish": """att av de dem den denna det detta du där efter eller en ett från för han har hon i
        inte jag kan med men när och också om på sig sin som till under var vi vid är över""",
    "polish": """a aby ale bez by być czy dla do i ich jak jako jego jej jest już która które który
        lub na nie o od oraz po pod przez przy się są ta tak także te ten to tym w we z za ze że""",
    "chinese": "的 了 和 是 在 与 及 或 也 都 这 那 之 為 为 與 這",
}

# Snowball leaves these apart from their singulars, and shops' categories are full of them.
_ENGLISH_PLURALS = {
    "knives": "knife", "shelves": "shelf", "bookshelves": "bookshelf", "scarves": "scarf",
    "loaves": "loaf", "wives": "wife", "wolves": "wolf", "calves": "calf", "halves": "half",
    "mice": "mouse", "feet": "foot", "teeth": "tooth", "geese": "goose", "children": "child",
    "men": "man", "women": "woman", "mens": "man", "womens": "woman",
}  # fmt: skip

# Stop words must be at least this share of all words for a language to be picked.
_LEAST_SHARE = 0.01


def language_named(name: str) -> str:
    """The full name of a language given by name or ISO 639-1 code."""
    wanted = name.strip().lower()
    language = _CODES.get(wanted.replace("_", "-").partition("-")[0], wanted)
    known = sorted({*Stemmer.algorithms(), *_UNSTEMMED} - {"porter", "dutch_porter"})
    if language not in known:
        raise CatintError(f"language {name!r} is not known. Use auto or one of: {', '.join(known)}")
    return language


def has_stemmer(language: str) -> bool:
    return language not in _UNSTEMMED


def stop_words(language: str) -> pa.Array:
    return pa.array(_STOP_WORDS.get(language, "").split(), pa.large_string())


def regular_forms(words: pa.Array, language: str) -> pa.Array:
    if language != "english":
        return words
    plurals, singulars = (
        pa.array(each, pa.large_string()) for each in zip(*_ENGLISH_PLURALS.items(), strict=True)
    )
    return pc.coalesce(singulars.take(pc.index_in(words, plurals)), words)


def guess_language(words: pa.Array) -> str:
    """The language whose stop words are commonest among these words, or English."""

    def count(matches: pa.Array) -> int:
        return int(pc.sum(matches, min_count=0).as_py())

    # Lone Latin letters are sizes and model names as often as they are words.
    words = words.filter(pc.greater(pc.binary_length(words), 1))
    hits = {name: count(pc.is_in(words, stop_words(name))) for name in _STOP_WORDS}
    # Product titles hold few stop words, but their script still tells.
    hits["russian"] += count(pc.match_substring_regex(words, r"^\p{Cyrillic}")) // 5
    hits["chinese"] += count(pc.match_substring_regex(words, r"^\p{Han}")) // 5
    best = max(hits, key=lambda name: hits[name])
    return best if hits[best] > _LEAST_SHARE * len(words) else "english"
