#include <stdio.h>
#include <stdlib.h>

struct node { int value; struct node *next; };

static void print_list(const char *name, const struct node *node, const char *after) {
    printf("%s", name);
    if (!node) {
        printf("NULL");
    } else {
        printf("->{%d,", node->value);
        print_list("", node->next, "}");
    }
    printf("%s", after);
}

int main(void) {
    struct node *list = NULL;
    for (int i = 1; i <= 3; i++) {
        print_list("list=", list, " "), printf("i=%d\n", i); // shown
        struct node *node = malloc(sizeof *node);
        print_list("list=", list, " "), printf("i=%d node=->{?,?}\n", i); // shown
        *node = (struct node){10 * i, list};
        list = node;
    }
    int *value = &list->value;
    int *numbers = calloc(3, sizeof *numbers), *last = numbers + 2;
    *last = 7;
    print_list("list=", list, " "), printf("value=->%d numbers=->%d last=->%d\n", *value, *numbers, *last); // shown
    value = last = NULL;
    free(numbers);
    numbers = NULL;
    while (list) {
        struct node *next = list->next;
        free(list);
        list = next;
        print_list("list=", list, " value=NULL numbers=NULL last=NULL "), print_list("next=", next, "\n"); // shown
    }
}
