/* Options. As with glibc, they may follow operands, which are moved to the end, unless the list of letters starts with `+`.
   Defines: getopt optarg optind opterr optopt */
#include <stdio.h>
#include <string.h>

char *optarg;
int optind = 1, opterr = 1, optopt = '?';

/* The letters that are left in the current word. */
static char *rest;
/* The operands that have been passed over are from `first` up to `last`. */
static int first, last;

/* Moves the options that have been read since to before those operands. */
static void move_operands(char **words) {
    for (; last < optind; first++, last++) {
        char *option = words[last];
        memmove(words + first + 1, words + first, (last - first) * sizeof *words);
        words[first] = option;
    }
}

static _Bool is_operand(const char *word) { return word[0] != '-' || !word[1]; }

static _Bool find_option(int count, char **words, _Bool stops_at_operand) {
    if (optind == 0) optind = 1;
    if (first == last || last > optind) first = last = optind;
    move_operands(words);
    while (!stops_at_operand && optind < count && is_operand(words[optind])) last = ++optind;
    if (optind < count && strcmp(words[optind], "--") == 0) {
        optind++;
        move_operands(words);
    } else if (optind < count && !is_operand(words[optind])) {
        rest = words[optind] + 1;
        return 1;
    }
    optind = last = first;
    return 0;
}

int getopt(int count, char *const words[], const char *letters) {
    _Bool stops_at_operand = *letters == '+';
    letters += stops_at_operand;
    optarg = NULL;
    if ((!rest || !*rest || optind == 0) && !find_option(count, (char **)words, stops_at_operand)) return -1;

    char letter = *rest++;
    const char *entry = letter == ':' ? NULL : strchr(letters, letter);
    _Bool takes_value = entry && entry[1] == ':';
    if (!*rest || takes_value) optind++;
    if (takes_value && *rest) optarg = rest, rest = NULL;
    else if (takes_value && entry[2] != ':' && optind < count) optarg = words[optind++];
    if (entry && (!takes_value || optarg || entry[2] == ':')) return letter;

    optopt = letter;
    if (opterr && *letters != ':')
        fprintf(stderr, "%s: %s -- '%c'\n", words[0], entry ? "option requires an argument" : "invalid option", letter);
    return entry && *letters == ':' ? ':' : '?';
}
