# says PATTERN COMMAND...: the command succeeds, and a line of its output matches.
says() {
    pattern=$1 && shift
    "$@" >said 2>&1 && grep -Eq -e "$pattern" said || complain
}

# omits PATTERN COMMAND...: it succeeds, and no line matches.
omits() {
    pattern=$1 && shift
    "$@" >said 2>&1 && ! grep -Eq -e "$pattern" said || complain
}

# refuses PATTERN COMMAND...: it exits with 1, and a line matches.
refuses() {
    pattern=$1 && shift
    status=0 && "$@" >said 2>&1 || status=$?
    [ $status = 1 ] && grep -Eq -e "$pattern" said || complain
}

# stops PATTERN COMMAND...: a checked program stops at a fault, and a line matches.
stops() {
    pattern=$1 && shift
    status=0 && "$@" >said 2>&1 || status=$?
    [ $status = 70 ] && grep -Eq -e "$pattern" said || complain
}

complain() {
    tail -n 20 said >&2
    exit 1
}

echo 'int puts(const char *); int main(void) { puts("hello"); }' >hello.c
