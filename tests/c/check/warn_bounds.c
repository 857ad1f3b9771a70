// flags: -Wall -Wextra
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct record { char name[8]; int marks[0]; long number; char tag[4] __attribute__((nonstring)); char rest[1]; };
int table[5];

int past_the_end(struct record *record, int i) { return table[5] + record->marks[0] + (i > 9 ? table[i] : 0); }
void one_too_many(void) { for (int i = 0; i <= 5; i++) table[i] = i; }
void *too_small(void) { struct record *record = malloc(sizeof record); record->number = 1; return record; }
void copies(struct record *record, const char *text) {
    char small[4], greeting[8] = "Hello";
    memcpy(small, text, 8);
    memcpy(record, small, 8);
    strcat(greeting, " you");
    strcpy(record->name, "Rumpelstiltskin");
    strncat(small, text, sizeof small);
    strncpy(record->name, text, sizeof record->name);
}
char *duplicate(const char *text) { char *copy = malloc(strlen(text)); return strcpy(copy, text); }
int is_quit(struct record *record) { return strcmp(record->name, "quit at once") == 0; }
void prints(int n) { char line[8]; sprintf(line, "Number %d", n); }
void cuts(struct record *record) { char line[8]; snprintf(line, sizeof line, "<%s>", record->name); }
void fill(int values[8]);
void too_short(void) { fill(table); }
void by_hand(void) { int i = 1; while (i <= 5) { table[i] = 0; i++; } }
void measured(char *text) { char line[8]; strncpy(line, text, strlen(text)); puts(line); }

// Fine.
int *fine(struct record *record, const char *text) {
    char line[8];
    int word = 0;
    for (int i = 0; i < 100; i++) if (!table[i]) break;
    for (int i = 0; i <= 5; i++) if (i < 5) table[i] = 0;
    if (sizeof word == 8) memcpy(&word, text, 8);
    sprintf(line, "%d%%", word);
    strncpy(line, text, sizeof line);
    line[7] = record->rest[3];
    strncpy(record->tag, text, sizeof record->tag);
    return &table[5];
}

void no_round(void (*use)(long *)) {
    long one[1] = {0}, *limbs = one;
    for (long i = sizeof one / sizeof *one - 1; i > 0; i--) limbs[i] = limbs[i - 1];
    for (int i = 1; i < 1; i++) one[i] = 0;
    use(one);
}
int walks_a_literal(void) { return "1"[1] == '*' ? "1"[3] : "1"[0]; }

// Expected:
// warn_bounds.c:9:62: warning: the index 5 is outside this array of 5 elements [-Warray-bounds]
//   9 | int past_the_end(struct record *record, int i) { return table[5] + record->marks[0] + (i > 9 ? table[i] : 0); }
//     |                                                              ^
// warn_bounds.c:7:5: note: 'table' is declared here
//   7 | int table[5];
//     |     ^^^^^
// warn_bounds.c:9:81: warning: the index 0 is outside this array of 0 elements [-Wzero-length-bounds]
//   9 | int past_the_end(struct record *record, int i) { return table[5] + record->marks[0] + (i > 9 ? table[i] : 0); }
//     |                                                                                 ^
// warn_bounds.c:9:101: warning: the index 10...2147483647 is outside this array of 5 elements [-Warray-bounds]
//   9 | int past_the_end(struct record *record, int i) { return table[5] + record->marks[0] + (i > 9 ? table[i] : 0); }
//     |                                                                                                     ^
// warn_bounds.c:7:5: note: 'table' is declared here
//   7 | int table[5];
//     |     ^^^^^
// warn_bounds.c:10:61: warning: the index 5 is outside this array of 5 elements [-Waggressive-loop-optimizations]
//   10 | void one_too_many(void) { for (int i = 0; i <= 5; i++) table[i] = i; }
//      |                                                             ^
// warn_bounds.c:7:5: note: 'table' is declared here
//   7 | int table[5];
//     |     ^^^^^
// warn_bounds.c:10:45: note: this loop takes 'i' through 0...5
//   10 | void one_too_many(void) { for (int i = 0; i <= 5; i++) table[i] = i; }
//      |                                             ^
// warn_bounds.c:11:78: warning: this uses 8 bytes at offset 8 of an object that has 8 [-Warray-bounds]
//   11 | void *too_small(void) { struct record *record = malloc(sizeof record); record->number = 1; return record; }
//      |                                                                              ^
// warn_bounds.c:11:49: note: it is allocated here
//   11 | void *too_small(void) { struct record *record = malloc(sizeof record); record->number = 1; return record; }
//      |                                                 ^
// warn_bounds.c:14:5: warning: 'memcpy' is told to write 8 bytes, but the object has only 4 [-Wstringop-overflow]
//   14 |     memcpy(small, text, 8);
//      |     ^^^^^^
// warn_bounds.c:13:10: note: 'small' is declared here
//   13 |     char small[4], greeting[8] = "Hello";
//      |          ^^^^^
// warn_bounds.c:15:5: warning: 'memcpy' is told to read 8 bytes, but the object has only 4 [-Wstringop-overread]
//   15 |     memcpy(record, small, 8);
//      |     ^^^^^^
// warn_bounds.c:13:10: note: 'small' is declared here
//   13 |     char small[4], greeting[8] = "Hello";
//      |          ^^^^^
// warn_bounds.c:16:5: warning: 'strcat' needs 10 bytes with the terminator, but the destination has 8 [-Wstringop-overflow]
//   16 |     strcat(greeting, " you");
//      |     ^^^^^^
// warn_bounds.c:13:20: note: 'greeting' is declared here
//   13 |     char small[4], greeting[8] = "Hello";
//      |                    ^^^^^^^^
// warn_bounds.c:17:5: warning: 'strcpy' needs 16 bytes with the terminator, but the destination has 8 [-Wstringop-overflow]
//   17 |     strcpy(record->name, "Rumpelstiltskin");
//      |     ^^^^^^
// warn_bounds.c:18:5: warning: 'strncat' may add 4 bytes and a terminator, but the whole destination has 4 [-Wstringop-overflow]
//   18 |     strncat(small, text, sizeof small);
//      |     ^^^^^^^
// warn_bounds.c:13:10: note: 'small' is declared here
//   13 |     char small[4], greeting[8] = "Hello";
//      |          ^^^^^
// warn_bounds.c:19:5: warning: 'strncpy' may leave this string without a terminator [-Wstringop-truncation]
//   19 |     strncpy(record->name, text, sizeof record->name);
//      |     ^^^^^^^
// help: copy one byte less, and set the last byte to '\0'
// warn_bounds.c:21:79: warning: 'strcpy' writes a terminator too, but the block has only the string's length [-Wstringop-overflow]
//   21 | char *duplicate(const char *text) { char *copy = malloc(strlen(text)); return strcpy(copy, text); }
//      |                                                                               ^^^^^^
// warn_bounds.c:21:50: note: it is allocated here
//   21 | char *duplicate(const char *text) { char *copy = malloc(strlen(text)); return strcpy(copy, text); }
//      |                                                  ^
// warn_bounds.c:22:45: warning: 'strcmp' never finds these equal: a string of length 12 does not fit in 8 bytes [-Wstring-compare]
//   22 | int is_quit(struct record *record) { return strcmp(record->name, "quit at once") == 0; }
//      |                                             ^^^^^^
// warn_bounds.c:23:36: warning: 'sprintf' prints at least 9 bytes with the terminator, but has room for 8 [-Wformat-overflow]
//   23 | void prints(int n) { char line[8]; sprintf(line, "Number %d", n); }
//      |                                    ^^^^^^^
// warn_bounds.c:23:27: note: 'line' is declared here
//   23 | void prints(int n) { char line[8]; sprintf(line, "Number %d", n); }
//      |                           ^^^^
// warn_bounds.c:24:50: warning: 'snprintf' prints up to 10 bytes with the terminator, but has room for 8 [-Wformat-truncation]
//   24 | void cuts(struct record *record) { char line[8]; snprintf(line, sizeof line, "<%s>", record->name); }
//      |                                                  ^^^^^^^^
// warn_bounds.c:24:41: note: 'line' is declared here
//   24 | void cuts(struct record *record) { char line[8]; snprintf(line, sizeof line, "<%s>", record->name); }
//      |                                         ^^^^
// warn_bounds.c:26:29: warning: the parameter is declared with 8 elements, but this array has 5 [-Wstringop-overflow]
//   26 | void too_short(void) { fill(table); }
//      |                             ^
// warn_bounds.c:25:15: note: it is declared here
//   25 | void fill(int values[8]);
//      |               ^
// warn_bounds.c:27:55: warning: the index 5 is outside this array of 5 elements [-Waggressive-loop-optimizations]
//   27 | void by_hand(void) { int i = 1; while (i <= 5) { table[i] = 0; i++; } }
//      |                                                       ^
// warn_bounds.c:7:5: note: 'table' is declared here
//   7 | int table[5];
//     |     ^^^^^
// warn_bounds.c:27:42: note: this loop takes 'i' through 1...5
//   27 | void by_hand(void) { int i = 1; while (i <= 5) { table[i] = 0; i++; } }
//      |                                          ^
// warn_bounds.c:28:43: warning: 'strncpy' may leave this string without a terminator [-Wstringop-truncation]
//   28 | void measured(char *text) { char line[8]; strncpy(line, text, strlen(text)); puts(line); }
//      |                                           ^^^^^^^
// help: copy one byte less, and set the last byte to '\0'
