#include <stdio.h>
#include <stdlib.h>

struct node { int value; struct node *next; };
int total;

static struct node *push(struct node *next, int value) {
    struct node *node = malloc(sizeof *node);
    *node = (struct node){value, next};
    return node;
}

int main(void) {
    struct node *list = NULL;
    char name[8] = "list";
    int count, unset;
    scanf("%d", &count);
    for (int i = 1; i <= count; i++) {
        list = push(list, i);
        total += i;
    }
    printf("%s %d\n", name, total);
    free(list);
    return list->value;
}
