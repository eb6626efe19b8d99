# Shared by scripts/run, scripts/test and scripts/peers/*. Source it from bash.
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=$ROOT/.venv

say() { echo "embody: $*" >&2; }
die() { say "$@"; exit 1; }

find_python() {
    local name
    for name in ${PYTHON:-python3 python3.13 python3.12 python3.11 python}; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            command -v "$name"
            return
        fi
    done
    die "Python 3.11 or newer is needed. Install it (Debian 12 and Raspberry Pi OS Bookworm have it;" \
        "on a Mac, brew install python), or name one with PYTHON=/path/to/python."
}

# The user's own uv where there is one, else the one in our environment.
uv() { "$(type -P uv || echo "$VENV/bin/uv")" --quiet "$@"; }

make_environment() {
    local python
    [[ -x $VENV/bin/python ]] || {
        python=$(find_python) || exit
        if type -P uv >/dev/null; then
            uv venv --python "$python" "$VENV"
        elif ! "$python" -m venv "$VENV" >/dev/null; then
            rm -rf "$VENV"
            die "this Python cannot make an environment; on Debian, sudo apt install python3-venv"
        fi
    }
    type -P uv >/dev/null || [[ -x $VENV/bin/uv ]] || {
        # An environment that uv made has no pip, and that uv may be off the PATH since.
        [[ -x $VENV/bin/pip ]] || "$VENV/bin/python" -m ensurepip --default-pip >/dev/null
        "$VENV/bin/python" -m pip install --quiet uv
    }
}

# once STAMP INPUT... -- COMMAND...: run the command unless it has succeeded with these inputs.
once() {
    local stamp=$1 inputs=() sum
    shift
    while [[ $1 != -- ]]; do inputs+=("$1") && shift; done
    shift
    sum=$(cat "${inputs[@]}" | cksum)
    [[ $(cat "$stamp" 2>/dev/null) == "$sum" ]] && return
    "$@"
    echo "$sum" >"$stamp"
}

_install() {
    say "installing into $VENV"
    uv pip install --python "$VENV" --constraints "$ROOT/constraints.txt" --editable "$ROOT${1:+[$1]}"
}

# install_project [EXTRAS]
install_project() {
    make_environment
    once "$VENV/installed-${1:-base}" "$ROOT/pyproject.toml" "$ROOT/constraints.txt" -- _install "${1:-}"
}

# Python 3.14, for the peers that need it: from conda-forge where micromamba is there, else whichever uv finds.
newer_python() {
    local folder=$ROOT/.cache/python
    if type -P micromamba >/dev/null; then
        flock "$ROOT/.cache/python.lock" sh -c '[ -x "$0/bin/python" ] ||
            micromamba create --yes --quiet --prefix "$0" --channel conda-forge python=3.14' "$folder" >&2
        echo "$folder/bin/python"
    else
        echo 3.14
    fi
}
