// SPDX-License-Identifier: GPL-2.0
/*
 * Draws with the control sequences that every terminal emulator has
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "screen.h"

/* The second screen, without a cursor, where the terminal itself cuts long lines */
#define ENTER		"\033[?1049h\033[?25l\033[?7l"
#define LEAVE		"\033[?7h\033[?25h\033[?1049l"
#define HOME		"\033[H"
#define CLEAR_LINE	"\033[2K"
#define CLEAR_REST	"\033[J"

static struct termios earlier;
static bool is_open;

void screen_close(void)
{
	if (!is_open)
		return;
	is_open = false;
	fputs(LEAVE, stdout);
	fflush(stdout);
	tcsetattr(STDIN_FILENO, TCSANOW, &earlier);
}

void screen_open(void)
{
	struct termios keys;

	tcgetattr(STDIN_FILENO, &earlier);
	keys = earlier;
	keys.c_lflag &= ~(ICANON | ECHO);
	tcsetattr(STDIN_FILENO, TCSANOW, &keys);
	fputs(ENTER, stdout);
	is_open = true;
	atexit(screen_close);
}

void screen_show(const char *text)
{
	struct winsize size = {};

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	fputs(HOME, stdout);
	for (int left = size.ws_row ?: INT_MAX; *text && left; left--) {
		int length = strchrnul(text, '\n') - text;
		bool more = text[length] && text[length + 1];

		if (left == 1 && more)
			printf(CLEAR_LINE "(more: enlarge the window, or use --batch)");
		else
			printf(CLEAR_LINE "%.*s%s", length, text, more ? "\n" : "");
		text += length + !!text[length];
	}
	fputs(CLEAR_REST, stdout);
	fflush(stdout);
}

bool screen_wants_to_quit(void)
{
	char key;

	return read(STDIN_FILENO, &key, 1) != 1 || key == 'q';
}
