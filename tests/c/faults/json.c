// flags: --json
static int get(const int *items, int index) { return items[index]; }
int main(void) {
    static int items[2];
    return get(items, 2);
}

// Expected:
//
// {"diagnostics":[{"help":null,"kind":"out-of-bounds","location":{"column":59,"file":"json.c","length":1,"line":2},"message":"read of 4 bytes at index 2 of 'int items[2]'","notes":[{"location":{"column":16,"file":"json.c","length":1,"line":4},"message":"'items' is declared here"}],"severity":"error","stack":[{"arguments":[{"name":"items","value":"&items"},{"name":"index","value":"2"}],"depth":0,"function":"get","location":{"column":59,"file":"json.c","length":1,"line":2}},{"arguments":[],"depth":1,"function":"main","location":{"column":12,"file":"json.c","length":1,"line":5}}]}],"ending":"fault","status":70,"version":1}
// exit status: 70
