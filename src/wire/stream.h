/* stream.h - messages over a socket, for a program that has nothing else to do meanwhile. */
#pragma once

#include "wire/frame.h"
#include "wire/wire.h"

bool send_message(int socket, const Message *message);

/* An owned message, or NULL once the other end has gone. */
Message *receive_message(int socket);
