/* choice.h - attributes that take one of a few words.
 *
 * Each has an `enum NAME`, and a list NAME_words that the enum indexes and NULL ends. Policy is
 * stored as the words, so the order of an enum may change. */
#pragma once

#include "base/text.h"

/* CHOSEN(node_order, "pack") is ORDER_PACK. An attribute that is not set equals no member. */
#define CHOSEN(name, word) ((enum name)choice_number(name##_words, word))

/* -1 if it is none of them. */
int choice_number(const char *const *words, const char *word);

/* Adds "pack|spread". */
void tell_choices(struct text *to, const char *const *words);
