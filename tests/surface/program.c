/* Has something for every key of the JSON to describe. */
#include <stdlib.h>
#define LENGTH 2
#define LENGTH 3

typedef struct { unsigned flag : 1; const char *name; double weights[LENGTH]; } Item;
union either { _Bool yes; _Complex float number; } either;

Item first(Item *items, int index, ...) {
    return index < 0 ? items[0] : items[index];
}

int main(void) {
    Item *items = calloc(LENGTH, sizeof(Item));
    return first(items, LENGTH).flag;
}
