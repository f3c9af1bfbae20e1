"""The words that applications use in their names and values, in any letter case or naming style."""

import re
import unicodedata
from functools import lru_cache

_KNOWN: set[str] = set()
_LONGEST_NAME = 40
_PHRASES = {
    r"\bopt(ed|s|ing)? outs?\b": "optout",
    r"\bopt(ed|s|ing)? ins?\b": "optin",
    r"\bdon t\b": "dont",
    r"\b(people )?(you )?may know\b": "pymk",
    r"\bfriends? of friends?\b": "everyone",
    r"\breport(s|ing)? (to|into)\b": "manages",
    r"\b(log|sign)(ged|ed)? (in|on)\b": "login",
    r"\b(under|u) (1[368]|age)\b": "underage",
    r"\b(over 18|18 plus|of age)\b": "adult",
    r"\bswipe[ds]? left\b": "rejected",
    r"\bno one\b|\bonly me\b": "nobody",
    r"\bcan login\b": "enabled",
    r"\b(not|dont) list\b": "unlisted",
    r"\bon hold\b": "suspended",
}


def _words(listed: str) -> frozenset[str]:
    """Take words as they are, and with their regular endings where a + follows."""
    found = set()
    for word in listed.split():
        base = word.removesuffix("+")
        found.add(base)
        if base != word:
            stem = base.removesuffix("e")
            found |= {f"{base}s", *(stem + end for end in ("ed", "es", "ing", "ion", "ions"))}
    _KNOWN.update(found)
    return frozenset(found)


FILLER = _words(
    "is has was be been can may should allow+ flag+ user+ account+ acct profile+ person people "
    "member+ me my in on at by to from of for as the do mode setting+ pref+ preference+ date "
    "time ts timestamp dt utc since until yn ind bool self soft code id level type current others "
    "cd ms epoch unix"
)
NEGATION = _words("no not non never dont cannot off")
OTHER_SUBJECT = _words(
    "email+ mail+ newsletter+ marketing promo+ sms push notification+ notify alert+ ad ads phone "
    "birthday birth dob age location+ address photo+ avatar post+ comment+ message+ chat+ story "
    "tracking cookie+ analytics factor mfa otp password theme dark sound+ subscription+ billing "
    "payment+ plan premium trial marital relationship+ online presence count+ num total score "
    "list gender banner+ tutorial onboarding receipt+ digest kyc verification disturb "
    "terms tos tagging"
)

# What people say of being found.
DISCOVERY = _words(
    "discover+ discovery discoverable discoverability suggest+ suggestable suggestible pymk recs "
    "recommend+ recommendation+ recommendable find findable found search searches searchable "
    "directory indexable matchable undiscoverable unsearchable unfindable auffindbar "
    "contactable locatable lookup finder"
)
HIDING = _words(
    "hide+ hidden private incognito invisible unlisted delisted ghost stealth anonymous secret "
    "optout exclude+ suppress+ conceal+ undiscoverable unsearchable unfindable noindex nobody "
    "versteckt unsichtbar verborgen privat oculto privado"
)
SHOWING = _words("visible public listed show+ shown appear+ optin everyone everybody sichtbar")
PERMISSION = _words("allow+ consent+ permit share open protected")
PRIVACY = _words("privacy visibility audience")
SMALL_AUDIENCE = _words("none friends contacts connections followers restricted limited self me")
WIDE_AUDIENCE = _words("all anyone open default members")

# What an application says of an account or a link.
CLOSED = _words(
    "delete+ ban bans banned shadowban shadowbanned suspend+ suspension+ deactivate+ terminate+ "
    "erase+ erasure purge+ deceased memorialized memorialised tombstone+ quarantine+ anonymized "
    "anonymised spammer offboarded deprovisioned geloscht geloescht gesperrt eliminado supprime "
    "suspendido suspendu banni kicked"
)
SHUT = _words(
    "disable+ lock+ block+ inactive close+ archive+ frozen remove+ pause+ dormant expired revoke+ "
    "cancel+ cancelled discarded trashed restricted blacklisted hibernate+ spam bot fake del dead "
    "inaktiv inactivo inactif"
)
OPEN = _words(
    "active activated enable+ alive live valid approved ok okay good normal aktiv activo actif"
)
WAITING = _words(
    "pending request+ invite+ invitation+ waiting awaiting unconfirmed unapproved unaccepted "
    "proposed sent req want+ ask+ applied"
)
ACCEPTED = _words(
    "accept+ confirm+ confirmation approve+ approval established connected friend+ mutual "
    "following matched complete+"
)
ENDED = _words("end+ left broken dissolved severed")
PRESENT = _words("online offline away busy idle available verified registered new trial member")
STATUS = _words("status state standing lifecycle stat estado statut zustand")
ABOUT_ONESELF = FILLER | PRIVACY | STATUS | DISCOVERY
ABOUT_ONESELF |= _words("detail+ info identity demographics consent+ config options data")

# Times and ages.
SEEN = _words(
    "seen active activity login+ logon signin online visit+ access+ session used heartbeat ping "
    "auth authenticated connected interaction"
)
LAST = _words("last latest recent")
BEGUN = _words(
    "create+ creation since join+ register+ registration signup first start+ added formed made "
    "established hire+ founded"
)
CHANGED = _words(
    "update+ modified change+ edited sync+ import+ expire+ expiry next failed password verified "
    "graduate+ anniversary"
)
CLOCK = _words("time timestamp ts date at when on")
BIRTH = _words(
    "birth birthday birthdate born dob yob bday geburtsdatum geburtstag geburtsjahr nacimiento "
    "naissance nascimento nascita geboortedatum"
)
AGE = _words("age alter edad idade leeftijd")
YOUNG = _words("minor+ child children kid+ teen+ teenager+ underage youth juvenile")
GROWN = _words("adult+ senior+")

# Who belongs where.
TENANT = _words("tenant+ tenancy workspace+ realm+ mandant inquilino")
ORGANIZATION = _words(
    "org orgs organization+ organisation+ customer+ client+ account+ site+ instance+ space+ "
    "brand+ app application partition+ portal+ enterprise"
)
COMMUNITY = _words("company firm business community network+ institution+ school+ team+ domain+")
PROTECTED = _words(
    "gender sex ethnic ethnicity race racial religion religious faith caste leaning political "
    "politics nationality citizenship country disability orientation geschlecht genero sexo sexe"
)
SEXES = _words("m f male female man woman men women")
TRAIT = _words(
    "language+ lang locale city town region+ province state county continent zone timezone "
    "department dept class year grade dorm major campus office location party tribe"
)
PEOPLE = _words("person+ people user+ member+ account+ profile+ employee+ student+ player+")

# Relationships between people.
BARRIER = _words(
    "block+ mute+ ban bans banned ignore+ report+ hide+ hid hidden unfriend+ defriend+ unfollow+ "
    "unsubscribe+ unmatch+ unlink+ disconnect+ reject+ decline+ deny denies denied refuse+ "
    "dismiss+ remove+ delete+ restrict+ snooze+ silence+ dislike+ distrust+ avoid+ flag+ flagged "
    "blacklist+ blocklist+ denylist+ cancel+ cancelled withdrawn withdrew revoke+ skip skipped "
    "pass+ ex former was ended harass+ abuse spam complaint+ complained enemy foe suppress+ "
    "stopped previous past"
)
FRIENDSHIP = _words(
    "friend+ friendship+ befriend+ know+ connect+ contact contacts buddy buddies pal pals mate "
    "mates link+ match+ acquainted acquaintance freund befreundet kennt amigo ami"
)
FOLLOWING = _words("follow+ follower+ subscribe+ subscriber+ watch+ trust+ fan folgt sigue")
INTERACTION = _words(
    "message+ msg dm dmed chat+ chatted text+ call+ view+ visit+ like+ love+ mention+ tag+ tagged "
    "reply replied replies comment+ email+ mail+ poke+ ping+ wave+ pay pays paid transfer+ share+ "
    "react+ endorse+ interact+ met meet+ wrote talk+ contacted click+ search+ play+ gift+ "
    "retweet+ work+ manage+ mentor+ colleague+ coworker+ refer+ referred collaborate+ coauthor+"
)
_words("opt opted out outs log logged sign signed with year years shadow group name key uuid")


@lru_cache(maxsize=4096)
def words(name: str) -> frozenset[str]:
    """Return the words of a name. Those written as one are parted, if all are known.

    >>> [sorted(words(name)) for name in ("doNotSuggest", "ISDELETED", "opted_out", "island")]
    [['do', 'not', 'suggest'], ['deleted', 'is'], ['optout'], ['island']]
    """
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", plain).casefold()
    found = re.findall(r"[^\W\d_]+|\d+", spaced)
    text = " ".join(part for word in found for part in _parted(word) or [word])
    for phrase, word in _PHRASES.items():
        text = re.sub(phrase, word, text)
    return frozenset(text.split())


@lru_cache(maxsize=4096)
def _parted(word: str) -> tuple[str, ...]:
    if word in _KNOWN:
        return (word,)
    for cut in range(min(len(word), _LONGEST_NAME) - 2, 1, -1):
        if word[:cut] in _KNOWN and (rest := _parted(word[cut:])):
            return (word[:cut], *rest)
    return ()
