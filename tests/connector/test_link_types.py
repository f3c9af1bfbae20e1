"""Which types in use stop a job whose `exclude` names one that is not."""

import pytest

from unbubble.connector.neo4j.preflight.link_types import may_mean

HARMLESS = (
    "FOLLOWS IS_FOLLOWING FRIEND FRIENDS_WITH hasFriend FRIENDSHIP KNOWS LIKES MESSAGED "
    "SENT_MESSAGE_TO CALLED VIEWED_PROFILE INVITED WORKS_WITH MANAGES MENTIONS TAGGED REPLIED_TO "
    "COLLEAGUE_OF MARRIED_TO"
)
OTHERS = (
    "UNFOLLOWED DISLIKES NOT_FRIEND EX_FRIEND WAS_FRIEND FRIEND_BLOCKED STOPPED_FOLLOWING "
    "INVITE_DECLINED doesNotLike REPORTED IGNORES SPERRT 屏蔽 HAS REL"
)


def test_only_plainly_harmless_types_pass():
    assert not [name for name in HARMLESS.split() if may_mean("BLOCKED", name, barrier=True)]
    assert all(may_mean("BLOCKED", name, barrier=True) for name in OTHERS.split())


@pytest.mark.parametrize(
    ("unused", "other", "stops"),
    [
        ("FOLOWS", "FOLLOWS", True),
        ("INVITED", "SENT_INVITATION", True),
        ("INVITED", "FOLLOWS", False),
        ("UNFOLLOWS", "FOLLOWS", False),
    ],
)
def test_a_harmless_type_may_be_the_one_to_exclude(unused, other, stops):
    assert may_mean(unused, other, barrier=True) == stops
