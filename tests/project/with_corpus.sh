#!/usr/bin/env bash
# with_corpus.sh PROGRAM ARGUMENTS...: runs the program in a folder with a small pair of Megatron's files, whose prefix
# is "corpus". Its u16 tokens are 1 2 9, 9 and 4 9.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# numbers BYTES NUMBER...: writes each number, which is below 256, in that many bytes.
numbers() {
    for number in "${@:2}"; do
        printf "\\x$(printf %02x "$number")"
        head -c $(($1 - 1)) /dev/zero
    done
}
numbers 2 1 2 9 9 4 9 >corpus.bin
{
    printf 'MMIDIDX\0\0'
    numbers 8 1     # The version.
    numbers 1 8     # The code of u16.
    numbers 8 3 2   # The counts of sequences and of boundaries.
    numbers 4 3 1 2 # The lengths.
    numbers 8 0 6 8 # The starts.
    numbers 8 0 3   # The boundaries.
} >corpus.idx
"$@"
