#!/bin/bash
# Usage, as root: user_session.sh UID HOME
# Starts a private `systemd --user` for a throwaway user, with its own bus and a loopback-only network.
# Prints the process id to give to nsenter, and ends the session when standard input closes.
set -eu

if [ "$1" != --inside ]; then
  group=$(findmnt -nt cgroup2 -o TARGET | head -1)$(sed -n 's/^0:://p' /proc/self/cgroup)/engrain-test-$$
  mkdir "$group"
  trap 'find "$group" -depth -type d -exec rmdir {} +' EXIT
  (
    echo $BASHPID > "$group/cgroup.procs"
    exec unshare --mount --cgroup --pid --net --ipc --fork --kill-child bash "$0" --inside "$@"
  )
  exit
fi

uid=$2 home=$3
read -r outside_pid _ < /proc/self/stat  # /proc is still the host's.
mount -t proc proc /proc
mount -t tmpfs -o mode=755 tmpfs /run
mkdir -p /run/systemd/{system,unit-root} "/run/user/$uid" /tmp/.X11-unix
mount -t tmpfs -o mode=1777 tmpfs /tmp/.X11-unix
mount -t cgroup2 cgroup2 /sys/fs/cgroup

{ cat /etc/passwd; echo "tester:x:$uid:$uid::$home:/bin/bash"; } > /run/passwd
{ cat /etc/group; echo "tester:x:$uid:"; } > /run/group
mount --bind /run/passwd /etc/passwd
mount --bind /run/group /etc/group
chmod 700 "/run/user/$uid"
chown "$uid:$uid" "/run/user/$uid" "$home" /sys/fs/cgroup /sys/fs/cgroup/cgroup.{procs,subtree_control,threads}

setpriv --reuid "$uid" --regid "$uid" --clear-groups \
  env -i HOME="$home" USER=tester PATH=/usr/bin:/bin LANG=C.UTF-8 XDG_RUNTIME_DIR="/run/user/$uid" \
  /lib/systemd/systemd --user < /dev/null >&2 &
timeout 30 sh -c "until [ -S /run/user/$uid/bus ]; do sleep 0.1; done"
echo "$outside_pid"
cat > /dev/null
