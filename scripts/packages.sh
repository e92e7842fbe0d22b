# shellcheck shell=bash
# The Debian packages that each job needs, and their installation.

declare -A packages=(
    [build]="gcc libc6-dev cmake make ninja-build pkgconf libevent-dev libmariadb-dev
             libsqlite3-dev libcjson-dev libconfig-dev libssl-dev"
    # The server's programs without its system service.
    [server]="mariadb-server-core mariadb-client python3-pymysql python3-cryptography openssl"
    [test]="libcmocka-dev python3-pytest python3-pytest-xdist python3-pytest-timeout haproxy procps"
    [package]="dpkg-dev file"
    [clients]="mycli python3-pexpect default-jdk-headless libmariadb-java golang-go
               golang-github-go-sql-driver-mysql-dev php-cli php-mysql"
    [bench]="sysbench libpg-query-dev"
    [lint]="clang-format clang-tidy shellcheck flake8 mypy git"
    [fuzz]="clang libclang-rt-dev"
)

# From conda-forge: clients that Debian lacks, or has only in an old release.
# shellcheck disable=SC2034 # dev reads it
conda_clients=(python=3.12 nodejs=22 mysql-client=9.6 pymysql=1.2 mysqlclient=2.2
    mysql-connector-python=9.6 sqlalchemy=2.1 pandas=3.0 langchain-community=0.2)

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "There is no sudo here. As root, run: $*" >&2
        return 1
    fi
}

# need GROUP...
need() {
    local group package installed missing=()
    installed=$(dpkg-query --show --showformat='${Package} ${db:Status-Status}\n')
    for group; do
        for package in ${packages[$group]}; do
            grep --quiet --line-regexp --fixed-strings "$package installed" <<<"$installed" ||
                missing+=("$package")
        done
    done
    ((${#missing[@]} > 0)) || return 0
    echo "Installing ${missing[*]}" >&2
    as_root sh -c "apt-get update -qq && DEBIAN_FRONTEND=noninteractive \
apt-get install -qq --no-install-recommends ${missing[*]}" >&2
}

# need_node_modules FOLDER: installs what the lock files in and under it list.
need_node_modules() {
    local lock
    while read -r lock; do
        [[ $lock -nt ${lock%/*}/node_modules/.package-lock.json ]] || continue
        npm ci --prefix "${lock%/*}" --no-audit --no-fund >&2
    done < <(find "$1" -name node_modules -prune -o -name package-lock.json -print)
}

# need_conda SPECIFICATION...: installs programs that Debian lacks, and sets $conda_bin.
need_conda() {
    local prefix
    prefix=${XDG_CACHE_HOME:-$HOME/.cache}/readgate/conda-$(cksum <<<"$*" | cut -d' ' -f1)
    [[ -d $prefix/bin ]] ||
        micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >&2
    # shellcheck disable=SC2034 # the caller reads it
    conda_bin=$prefix/bin
}

# need_unpacked PACKAGE: puts on PATH the programs of a package that would start a service.
need_unpacked() {
    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/readgate/$1
    if [[ ! -d $prefix/usr/bin ]]; then
        mkdir -p "$prefix"
        (cd "$prefix" && apt-get download -qq "$1" && dpkg-deb --extract ./*.deb . && rm ./*.deb) >&2
    fi
    export PATH=$PATH:$prefix/usr/bin
}
