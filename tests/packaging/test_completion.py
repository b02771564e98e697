"""The installed completion for bash offers commands, options and their values."""

import pytest

pytestmark = pytest.mark.release_only

PRESS_TAB = """. share/bash-completion/completions/bregman
IFS=/ read -ra COMP_WORDS <<<"${LINE// //}/"
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
PATH=bin:$PATH _bregman
echo "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("bregman p", {"play", "portfolio", "predict"}),
        ("bregman ban", {"bandit"}),
        ("bregman bandit e", {"evaluate", "export"}),
        ("bregman combine --out", {"--outcomes", "--output", "--output-type"}),
        ("bregman bandit serve --tok", {"--token-file"}),
        ("bregman play --update ", {"active", "lazy", "active-plain"}),
        ("bregman play --set b", {"ball", "box"}),
        ("bregman play --save ", set()),  # bash then offers files
        ("bregman nonsense --", set()),
    ],
)
def test_what_is_offered(shell, prefix, line, offered):
    assert set(shell('bash -c "$SCRIPT"', prefix, SCRIPT=PRESS_TAB, LINE=line).split()) == offered
