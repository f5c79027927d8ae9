"""A seccomp filter for what Landlock leaves open: sockets, other processes, and files' metadata."""

import ctypes
import errno
import os
import platform
import struct
import sys
from collections.abc import Iterable
from typing import TypeAlias

from .linux import call

Program: TypeAlias = list[tuple[int, int, int, int]]  # classic BPF: code, jump if true, if false, operand

_ALLOW = 0x7FFF0000
_IGNORE = 0x00050000  # the call does nothing, and returns 0
_REFUSE, _ABSENT = _IGNORE | errno.EPERM, _IGNORE | errno.ENOSYS
_LOAD, _AND, _IF_EQUAL, _IF_ABOVE, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_SET_FILTER, _HAS_ACTION = 1, 2
# Without it, Linux before 5.16 turns on Spectre mitigations that would slow what is timed.
_SPEC_ALLOW = 4

_PROCESSORS = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}  # column below, and AUDIT_ARCH
_NEWEST_CALL = 448  # of Linux 5.15. Later ones, such as fchmodat2, and x32's are absent
# fmt: off
_NUMBERS: dict[str, tuple[int, int | None]] = {
    "accept": (43, 202), "accept4": (288, 242), "add_key": (248, 217), "bpf": (321, 280),
    "chmod": (90, None), "chown": (92, None), "clone": (56, 220), "clone3": (435, 435), "connect": (42, 203),
    "fanotify_init": (300, 262), "fchmod": (91, 52), "fchmodat": (268, 53), "fchown": (93, 55),
    "fchownat": (260, 54), "fcntl": (72, 25), "fremovexattr": (199, 16), "fsetxattr": (190, 7),
    "futimesat": (261, None), "getxattr": (191, 8), "inotify_add_watch": (254, 27),
    "io_uring_enter": (426, 426), "io_uring_register": (427, 427), "io_uring_setup": (425, 425),
    "ioctl": (16, 29), "ioprio_set": (251, 30), "keyctl": (250, 219), "kill": (62, 129), "lchown": (94, None),
    "lgetxattr": (192, 9), "lremovexattr": (198, 15), "lsetxattr": (189, 6), "mq_open": (240, 180),
    "mq_unlink": (241, 181), "msgctl": (71, 187), "msgget": (68, 186), "msgrcv": (70, 188),
    "msgsnd": (69, 189), "open": (2, None), "open_by_handle_at": (304, 265), "openat": (257, 56),
    "openat2": (437, 437), "perf_event_open": (298, 241), "pidfd_getfd": (438, 438),
    "pidfd_send_signal": (424, 424), "prlimit64": (302, 261), "process_madvise": (440, 440),
    "process_mrelease": (448, 448), "process_vm_readv": (310, 270), "process_vm_writev": (311, 271),
    "ptrace": (101, 117), "removexattr": (197, 14), "request_key": (249, 218), "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240), "sched_setattr": (314, 274), "sched_setparam": (142, 118),
    "sched_setscheduler": (144, 119), "seccomp": (317, 277), "semctl": (66, 191), "semget": (64, 190),
    "semop": (65, 193), "semtimedop": (220, 192), "setns": (308, 268), "setpgid": (109, 154),
    "setpriority": (141, 140), "setsid": (112, 157), "setxattr": (188, 5), "shmat": (30, 196),
    "shmctl": (31, 195), "shmget": (29, 194), "socket": (41, 198), "socketpair": (53, 199),
    "syslog": (103, 116), "tgkill": (234, 131), "tkill": (200, 130), "truncate": (76, 45),
    "unshare": (272, 97), "userfaultfd": (323, 282), "utime": (132, None), "utimensat": (280, 88),
    "utimes": (235, None),
}
# fmt: on

_WHATEVER_THE_ARGUMENTS = {
    _REFUSE: """
        connect accept accept4 truncate open_by_handle_at inotify_add_watch fanotify_init
        ptrace process_vm_readv process_vm_writev process_madvise process_mrelease pidfd_getfd
        shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink
        add_key request_key keyctl syslog bpf perf_event_open userfaultfd unshare setns""",
    # A filter cannot see their arguments. Libraries fall back to the older calls.
    _ABSENT: "clone3 openat2 io_uring_setup io_uring_enter io_uring_register",
    _IGNORE | errno.EOPNOTSUPP: """
        getxattr lgetxattr setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr""",
    # A filter cannot tell whose file or process these name, and build tools stop if they fail.
    _IGNORE: """
        chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat
        setsid setpgid setpriority ioprio_set sched_setparam sched_setscheduler sched_setattr""",
}

_AF_UNIX, _SOCK_STREAM, _SOCK_SEQPACKET = 1, 1, 5
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C
# Of sockets, and of file systems, which change a file's attributes through a read-only descriptor.
_IOCTL_TYPES = (0x8900, 0x5800, 0x6600, 0x7200, 0x7600, 0x9400, 0xF500)
_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE = 8, 15, 1024
_NEW_NAMESPACES = 0x7E020000


def knows_this_processor() -> bool:
    return platform.machine() in _PROCESSORS and sys.maxsize > 2**32


def is_available() -> bool:
    try:
        return call("syscall", _number("seccomp"), _HAS_ACTION, 0, struct.pack("I", _IGNORE)) == 0
    except OSError:
        return False


def restrict(signals_are_scoped: bool) -> None:
    """Install the filter. Where Landlock does not scope signals, a process can signal only this one."""
    program = [
        (_LOAD, 0, 0, 4),
        (_IF_EQUAL, 1, 0, _PROCESSORS[platform.machine()][1]),
        *_return(_ABSENT),
        (_LOAD, 0, 0, 0),
        (_IF_ABOVE, 0, 1, _NEWEST_CALL),
        *_return(_ABSENT),
    ]
    for name, rule in (_rules() | ({} if signals_are_scoped else _signal_rules())).items():
        if (number := _number(name)) is not None:
            program += [(_IF_EQUAL, 0, len(rule), number), *rule]
    program += _return(_ALLOW)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    call("syscall", _number("seccomp"), _SET_FILTER, _SPEC_ALLOW, header)


def _rules() -> dict[str, Program]:
    allow, refuse = _return(_ALLOW), _return(_REFUSE)
    # CUDA listens on a Unix socket of its own. A datagram socket could send without connecting.
    stream = _when(1, [_SOCK_STREAM, _SOCK_SEQPACKET], _ALLOW, mask=0xF) + refuse
    unix_stream = [(_LOAD, 0, 0, _argument(0)), (_IF_EQUAL, 1, 0, _AF_UNIX), *refuse, *stream]
    # Landlock's first versions take these for no write: O_TRUNC with O_RDONLY, and the access mode 3.
    unseen_writes, mode = [os.O_TRUNC, 3, os.O_TRUNC | 3], os.O_TRUNC | 3
    return {
        "ioctl": _when(1, [_TIOCSTI, _TIOCLINUX], _REFUSE)
        + _when(1, _IOCTL_TYPES, _IGNORE | errno.ENOTTY, mask=0xFF00)
        + allow,
        "open": _when(1, unseen_writes, _REFUSE, mask=mode) + allow,
        "openat": _when(2, unseen_writes, _REFUSE, mask=mode) + allow,
        "fcntl": _when(1, [_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE], _REFUSE) + allow,  # these lead to signals
        "socket": unix_stream,
        "socketpair": unix_stream,
        "clone": _when(0, [0], _ALLOW, mask=_NEW_NAMESPACES) + refuse,
        "prlimit64": _when(0, [0, os.getpid()], _ALLOW) + refuse,
    } | {name: _return(action) for action, names in _WHATEVER_THE_ARGUMENTS.items() for name in names.split()}


def _signal_rules() -> dict[str, Program]:
    pid, refuse = os.getpid(), _return(_REFUSE)
    own_group = [0, -pid] if os.getsid(0) == pid else []
    return {
        "kill": _when(0, [pid, *own_group], _ALLOW) + refuse,
        "pidfd_send_signal": refuse,
    } | dict.fromkeys(
        ("tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"), _when(0, [pid], _ALLOW) + refuse
    )


def _when(argument: int, values: Iterable[int], action: int, mask: int = 0xFFFFFFFF) -> Program:
    """Return `action` if the argument's masked bits are one of `values`, and otherwise go on."""
    program = [(_LOAD, 0, 0, _argument(argument)), (_AND, 0, 0, mask)]
    for value in values:
        program += [(_IF_EQUAL, 0, 1, value & mask), *_return(action)]
    return program


def _argument(index: int) -> int:
    """Where its low 32 bits are. The kernel ignores the rest of each argument that is tested here."""
    return 16 + 8 * index


def _return(action: int) -> Program:
    return [(_RETURN, 0, 0, action)]


def _number(name: str) -> int | None:
    return _NUMBERS[name][_PROCESSORS[platform.machine()][0]]
