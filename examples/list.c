// A linked list with a classic mistake in its last loop. `quad run` finds it.
#include <stdio.h>
#include <stdlib.h>

struct node {
    int value;
    struct node *next;
};

static struct node *push(struct node *list, int value) {
    struct node *node = malloc(sizeof *node);
    node->value = value;
    node->next = list;
    return node;
}

int main(void) {
    struct node *list = NULL;
    for (int i = 1; i <= 3; i++)
        list = push(list, i);
    for (struct node *node = list; node; node = node->next)
        printf("%d ", node->value);
    for (struct node *node = list; node; node = node->next)
        free(node);
}
