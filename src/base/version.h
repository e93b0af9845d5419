/* version.h - the product's version. The Makefile reads it from here. */
#pragma once

#define MUSTER_VERSION "0.2.0"
