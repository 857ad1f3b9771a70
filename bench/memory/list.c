/* Fills 256 MB as a list of small blocks. */
#include <stdlib.h>

struct node { struct node *next; long values[3]; } *head;

int main(void) {
    for (size_t i = 0; i < (256 << 20) / sizeof *head; i++) {
        struct node *node = malloc(sizeof *node);
        *node = (struct node){head, {i}};
        head = node;
    }
}
