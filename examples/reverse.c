// Reverses a list. Step, and watch the arrows turn.
#include <stdio.h>
#include <stdlib.h>

struct node {
    int value;
    struct node *next;
};

static struct node *count_to(int last) {
    struct node *list = NULL;
    struct node **end = &list;
    for (int value = 1; value <= last; value++) {
        *end = malloc(sizeof **end);
        **end = (struct node){value, NULL};
        end = &(*end)->next;
    }
    return list;
}

static void print(const struct node *list) {
    for (; list; list = list->next)
        printf("%d ", list->value);
    printf("\n");
}

static struct node *reverse(struct node *rest) {
    struct node *done = NULL;
    while (rest) {
        struct node *first = rest;
        rest = first->next;
        first->next = done;
        done = first;
    }
    return done;
}

int main(void) {
    struct node *list = count_to(3);
    print(list);
    list = reverse(list);
    print(list);
    while (list) {
        struct node *next = list->next;
        free(list);
        list = next;
    }
}
