#!/bin/sh
# Usage: keeper.sh SOCKET_DIR DATA_DIR SERVER [ARGUMENT...]
# Runs the server until standard input ends, then removes the two directories, where given.
socket_dir=$1 data_dir=$2
shift 2

exec 3<&0
"$@" 3<&- &
server=$!

# A server that has only just begun ignores the signal, so it is repeated.
{
    read -r _ <&3
    while kill -INT "$server"; do sleep 1 3<&-; done
} >/dev/null 2>&1 &
watcher=$!

wait "$server"
kill "$watcher" 2>/dev/null
[ -z "$socket_dir" ] || rm -rf "$socket_dir"
[ -z "$data_dir" ] || rm -rf "$data_dir"
