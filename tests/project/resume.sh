#!/usr/bin/env bash
# resume.sh MNIST_PROGRAM [FLAGS]: kills a run again and again, and checks that it ends with the files of an unbroken one.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$@" --save "$work/whole.onnx" --plot "$work/whole.svg" >/dev/null

RANDOM=1
kills=0
while true; do
    before=$(stat -c %y "$work/run" 2>/dev/null || true)
    "$@" --save "$work/resumed.onnx" --plot "$work/resumed.svg" --checkpoint "$work/run" >/dev/null &
    # At some moment after the next checkpoint, so that it gets on however slow the machine is.
    while kill -0 $! 2>/dev/null && [[ $(stat -c %y "$work/run" 2>/dev/null || true) == "$before" ]]; do sleep 0.01; done
    sleep "0.0$((RANDOM % 10))"
    kill -KILL $! 2>/dev/null || true
    status=0 && wait $! 2>/dev/null || status=$?
    ((status == 137)) || break
    kills=$((kills + 1))
done
echo "$kills kills, then status $status"
((status == 0 && kills >= 2)) && cmp "$work"/{whole,resumed}.onnx && cmp "$work"/{whole,resumed}.svg
