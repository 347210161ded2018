/* The shared secret that lets a client see frames. */
#pragma once

#include "proto/control.h"

/* A token is text of up to 256 bytes. */
#define DW_TOKEN_CAPACITY 257
#define DW_TOKEN_VARIABLE "DEPTHWIRE_TOKEN"
#define DW_TOKEN_FILE "token"

/* Up to 256 of them, fit for secrets. */
dw_status dw_random_bytes(uint8_t *bytes, size_t size, dw_error *error);

/* 128 random bits, in hexadecimal. */
dw_status dw_token_generate(char token[DW_TOKEN_CAPACITY], dw_error *error);

/* Copies `text` without the blanks around it. NULL gives an empty token. */
dw_status dw_token_set(char token[DW_TOKEN_CAPACITY], const char *text, dw_error *error);

/* The token in the configuration folder. With none there, it is made if `create`, and otherwise
 * the result is DW_ERROR_NOT_FOUND. */
dw_status dw_token_load(char token[DW_TOKEN_CAPACITY], bool create, dw_error *error);

/* Puts a new token in the configuration folder. */
dw_status dw_token_replace(char token[DW_TOKEN_CAPACITY], dw_error *error);

dw_status dw_token_sign(const char *token, const dw_transcript *transcript,
                        uint8_t mac[DW_MAC_SIZE], dw_error *error);

/* The time taken tells nothing about `token`, not even its length. */
bool dw_token_matches(const char *token, const char *guess);
