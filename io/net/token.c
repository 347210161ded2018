#include "io/net/token.h"

#include <openssl/hmac.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "io/net/config_folder.h"

#define RANDOM_TOKEN_BYTES 16

dw_status dw_random_bytes(uint8_t *bytes, size_t size, dw_error *error) {
    if (getentropy(bytes, size) != 0)
        return dw_fail(error, DW_ERROR_IO, "the system gives no random numbers");
    return DW_OK;
}

dw_status dw_token_generate(char token[DW_TOKEN_CAPACITY], dw_error *error) {
    uint8_t bytes[RANDOM_TOKEN_BYTES];
    DW_TRY(dw_random_bytes(bytes, sizeof bytes, error));
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(token + 2 * i, 3, "%02x", bytes[i]);
    return DW_OK;
}

dw_status dw_token_set(char token[DW_TOKEN_CAPACITY], const char *text, dw_error *error) {
    if (!text)
        text = "";
    size_t length = dw_trim(&text, strlen(text));
    if (length >= DW_TOKEN_CAPACITY)
        return dw_fail(error, DW_ERROR_USAGE, "the token is too long: the limit is %d bytes",
                       DW_TOKEN_CAPACITY - 1);
    memcpy(token, text, length);
    token[length] = '\0';
    return DW_OK;
}

static dw_status store_new_token(char token[DW_TOKEN_CAPACITY], bool replace, dw_error *error) {
    DW_TRY(dw_token_generate(token, error));
    char line[DW_TOKEN_CAPACITY + 1];
    int length = snprintf(line, sizeof line, "%s\n", token);
    return dw_config_write(DW_TOKEN_FILE, line, length, replace, error);
}

/* An editor may have saved the file for all to read. */
static void keep_private(void) {
    char path[PATH_MAX];
    struct stat file;
    if (dw_config_path(DW_TOKEN_FILE, path, NULL) == DW_OK && stat(path, &file) == 0 &&
        (file.st_mode & S_IRWXO))
        chmod(path, file.st_mode & S_IRWXU);
}

dw_status dw_token_load(char token[DW_TOKEN_CAPACITY], bool create, dw_error *error) {
    dw_status status = dw_config_read_line(DW_TOKEN_FILE, token, DW_TOKEN_CAPACITY, error);
    if (status == DW_OK && create)
        keep_private();
    if (status != DW_ERROR_NOT_FOUND || !create)
        return status;
    DW_TRY(store_new_token(token, false, error));
    return dw_config_read_line(DW_TOKEN_FILE, token, DW_TOKEN_CAPACITY, error);
}

dw_status dw_token_replace(char token[DW_TOKEN_CAPACITY], dw_error *error) {
    return store_new_token(token, true, error);
}

dw_status dw_token_sign(const char *token, const dw_transcript *transcript,
                        uint8_t mac[DW_MAC_SIZE], dw_error *error) {
    if (!HMAC(EVP_sha256(), token, (int)strlen(token), (const uint8_t *)transcript,
              sizeof *transcript, mac, NULL))
        return dw_fail_memory(error);
    return DW_OK;
}

bool dw_token_matches(const char *token, const char *guess) {
    dw_transcript blank;
    uint8_t right[DW_MAC_SIZE], guessed[DW_MAC_SIZE];
    dw_transcript_init(&blank, NULL);
    return dw_token_sign(token, &blank, right, NULL) == DW_OK &&
           dw_token_sign(guess, &blank, guessed, NULL) == DW_OK &&
           dw_secrets_equal(right, guessed, DW_MAC_SIZE);
}
