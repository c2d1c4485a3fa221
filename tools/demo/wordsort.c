// SPDX-License-Identifier: GPL-2.0
/*
 * Something to profile: make up words, sort them, and count the different ones.
 */
#include <stdio.h>

#define WORDS	50000
#define LETTERS	8

typedef int (*order_fn)(const char *a, const char *b);

static char text[WORDS][LETTERS];
static char *words[WORDS];

static unsigned int next_random(void)
{
	static unsigned int state = 1;

	state = state * 1664525 + 1013904223;
	return state >> 16;
}

static void make_word(char *word)
{
	int length = 2 + next_random() % (LETTERS - 2);

	for (int i = 0; i < length; i++)
		word[i] = 'a' + next_random() % 26;
}

static int compare(const char *a, const char *b)
{
	while (*a && *a == *b) {
		a++;
		b++;
	}
	return *a - *b;
}

static void swap(char **a, char **b)
{
	char *kept = *a;

	*a = *b;
	*b = kept;
}

static int partition(char **list, int count, order_fn order)
{
	int smaller = 0;

	for (int i = 1; i < count; i++) {
		if (order(list[i], list[0]) < 0)
			swap(&list[++smaller], &list[i]);
	}
	swap(&list[0], &list[smaller]);
	return smaller;
}

static void quicksort(char **list, int count, order_fn order)
{
	while (count > 1) {
		int pivot = partition(list, count, order);

		quicksort(list, pivot, order);
		list += pivot + 1;
		count -= pivot + 1;
	}
}

int main(void)
{
	int different = 1;

	for (int i = 0; i < WORDS; i++) {
		words[i] = text[i];
		make_word(words[i]);
	}
	quicksort(words, WORDS, compare);
	for (int i = 1; i < WORDS; i++)
		different += compare(words[i - 1], words[i]) != 0;

	printf("%d different words, from %s to %s\n", different, words[0], words[WORDS - 1]);
	return 0;
}
