/* reference.h - the attribute tables as a page of the manual. */
#pragma once

void print_attribute_reference(void);
