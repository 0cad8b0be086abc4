#!/bin/sh
# Make a private authority, and a key and certificate for each role, in a new folder.
# Whoever holds one of these keys can run code on the cluster.
set -eu
[ $# = 1 ] || { echo "usage: $0 NEW_FOLDER" >&2; exit 2; }
umask 077
mkdir -- "$1"
cd -- "$1"

certify() {
    name=$1
    shift
    said=$(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 365 \
        -subj "/CN=catint $name" -keyout "$name.key" -out "$name.pem" "$@" 2>&1) ||
        { echo "$said" >&2; exit 1; }
}

certify ca -addext keyUsage=critical,keyCertSign
for role in scheduler worker client; do
    certify "$role" -CA ca.pem -CAkey ca.key -addext basicConstraints=critical,CA:FALSE
done
rm ca.key # so that nobody can add a member later
