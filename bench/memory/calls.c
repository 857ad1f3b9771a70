/* Makes 100 million calls, half of them with locals whose addresses escape. */
struct record { char name[4]; int age; };

static void fill(int *number, char *text) { *number = *text = 1; }

static int visit(void) {
    int number;
    struct record record;
    fill(&number, record.name);
    return number;
}

int main(void) {
    int total = 0;
    while (total < 50 * 1000 * 1000) total += visit();
}
