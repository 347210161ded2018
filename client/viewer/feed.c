#include "client/viewer/feed.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/thread.h"
#include "proto/reconnect.h"

/* Neither these nor the news are queued: the newest of each kind replaces the one that waits. */
typedef struct requests {
    bool stop, paused, choose, tilt, seek;
    dw_stored_choice choice;
    double degrees;
    uint64_t index;
} requests;

struct dw_feed {
    dw_feed_setup setup;
    pthread_t thread;
    dw_source *source;
    dw_picture_maker maker;

    pthread_mutex_t lock;
    pthread_cond_t requested;
    requests requests;
    bool opening; /* the source is being opened, which nothing can cut short */
    dw_feed_news news;
};

/* ---- Between the threads ---- */

static requests *begin_request(dw_feed *feed) {
    pthread_mutex_lock(&feed->lock);
    return &feed->requests;
}

static void end_request(dw_feed *feed) {
    if (!feed->opening && feed->source)
        dw_source_interrupt(feed->source);
    pthread_cond_signal(&feed->requested);
    pthread_mutex_unlock(&feed->lock);
}

void dw_feed_choose(dw_feed *feed, const dw_stored_choice *choice) {
    requests *asked = begin_request(feed);
    asked->choose = true;
    asked->choice = *choice;
    end_request(feed);
}

void dw_feed_tilt(dw_feed *feed, double degrees) {
    requests *asked = begin_request(feed);
    asked->tilt = true;
    asked->degrees = degrees;
    end_request(feed);
}

void dw_feed_pause(dw_feed *feed, bool paused) {
    begin_request(feed)->paused = paused;
    end_request(feed);
}

void dw_feed_seek(dw_feed *feed, uint64_t index) {
    requests *asked = begin_request(feed);
    asked->seek = true;
    feed->news.end = (dw_error){DW_OK};
    asked->index = feed->news.picture.index = index;
    end_request(feed);
}

void dw_feed_take(dw_feed *feed, dw_feed_news *news) {
    pthread_mutex_lock(&feed->lock);
    *news = feed->news;
    feed->news = (dw_feed_news){0};
    pthread_mutex_unlock(&feed->lock);
}

static dw_feed_news *begin_news(dw_feed *feed) {
    pthread_mutex_lock(&feed->lock);
    return &feed->news;
}

static void end_news(dw_feed *feed) {
    if (!feed->requests.stop)
        feed->setup.wake();
    pthread_mutex_unlock(&feed->lock);
}

static void post_notice(void *user, dw_notice notice, const char *message) {
    dw_feed_news *news = begin_news(user);
    news->has_notice = true;
    news->notice.code = notice;
    snprintf(news->notice.text, sizeof news->notice.text, "%s", message);
    end_news(user);
}

static void post_picture(dw_feed *feed) {
    dw_feed_news *news = begin_news(feed);
    dw_picture_release(&news->picture);
    news->picture = dw_picture_share(&feed->maker.latest);
    news->has_picture = true;
    if (feed->requests.seek)
        news->picture.index = feed->requests.index;
    end_news(feed);
}

/* The thread stays, since a recording may yet be wound back. An end that a seek has overtaken is
 * no news. */
static void post_end(dw_feed *feed, const dw_error *reason) {
    dw_feed_news *news = begin_news(feed);
    if (!feed->requests.seek) {
        news->end = *reason;
        feed->requests.paused = true;
    }
    end_news(feed);
}

/* ---- The feed's thread ---- */

static dw_status open_source(dw_feed *feed, dw_error *error) {
    dw_source_options options = feed->setup.options;
    options.on_notice = post_notice;
    options.user = feed;
    return dw_source_open(feed->setup.name, &options, &feed->source, error);
}

/* False if the feed has been stopped. */
static bool set_opening(dw_feed *feed, bool opening) {
    pthread_mutex_lock(&feed->lock);
    feed->opening = opening;
    bool stop = feed->requests.stop;
    pthread_mutex_unlock(&feed->lock);
    return !stop;
}

static bool open_in_background(dw_feed *feed) {
    dw_error error;
    dw_reconnect reconnect = {0};
    while (set_opening(feed, true) && open_source(feed, &error) != DW_OK) {
        if (!feed->setup.patient || error.status != DW_ERROR_NETWORK) {
            post_end(feed, &error);
            break;
        }
        post_notice(feed, DW_NOTICE_RECONNECTING, error.message);
        dw_clock_sleep_until(dw_clock_monotonic_ns() + dw_reconnect_back_off(&reconnect));
    }
    return set_opening(feed, false) && feed->source;
}

/* Waits while there is nothing to do. */
static requests take_requests(dw_feed *feed, bool owes_frame) {
    pthread_mutex_lock(&feed->lock);
    requests *asked = &feed->requests;
    while (asked->paused && !owes_frame &&
           !(asked->stop || asked->choose || asked->tilt || asked->seek))
        pthread_cond_wait(&feed->requested, &feed->lock);
    requests taken = *asked;
    asked->choose = asked->tilt = asked->seek = false;
    pthread_mutex_unlock(&feed->lock);
    return taken;
}

static void carry_out(dw_feed *feed, const requests *asked) {
    dw_error error;
    dw_choice choice = dw_choice_borrow(&asked->choice);
    if (asked->choose && dw_source_choose(feed->source, &choice, &error) != DW_OK)
        post_notice(feed, DW_NOTICE_REMARK, error.message);
    if (asked->tilt && dw_source_tilt(feed->source, asked->degrees, &error) != DW_OK)
        post_notice(feed, DW_NOTICE_REMARK, error.message);
    if (asked->seek && dw_source_seek(feed->source, asked->index, &error) != DW_OK)
        post_notice(feed, DW_NOTICE_REMARK, error.message);
    feed->maker.jumped |= asked->seek;
}

static dw_status read_picture(dw_feed *feed, dw_error *error) {
    dw_frame frame;
    DW_TRY(dw_source_read(feed->source, &frame, DW_FOREVER, error));
    dw_status status =
        dw_picture_make(&feed->maker, dw_source_describe(feed->source), &frame, error);
    dw_frame_release(&frame);
    DW_TRY(status);
    feed->maker.latest.index = dw_source_tell(feed->source) - 1;
    post_picture(feed);
    return DW_OK;
}

static void *run(void *user) {
    dw_feed *feed = user;
    if (!feed->source && !open_in_background(feed))
        return NULL;
    for (requests asked; !(asked = take_requests(feed, feed->maker.jumped)).stop;) {
        carry_out(feed, &asked);
        if (asked.paused && !feed->maker.jumped)
            continue;
        dw_error error;
        dw_status status = read_picture(feed, &error);
        if (status == DW_OK || status == DW_INTERRUPTED)
            continue;
        bool sought_damage = status == DW_ERROR_DATA && feed->maker.jumped;
        feed->maker.jumped = false;
        if (sought_damage)
            post_notice(feed, DW_NOTICE_DAMAGE, error.message);
        else
            post_end(feed, &error);
    }
    return NULL;
}

/* ---- Starting and stopping ---- */

static void destroy(dw_feed *feed) {
    dw_source_close(feed->source);
    dw_picture_maker_destroy(&feed->maker);
    dw_picture_release(&feed->news.picture);
    pthread_cond_destroy(&feed->requested);
    pthread_mutex_destroy(&feed->lock);
    free(feed);
}

dw_status dw_feed_start(const dw_feed_setup *setup, dw_feed **feed, dw_error *error) {
    dw_feed *made = malloc(sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    *made =
        (dw_feed){*setup, .lock = PTHREAD_MUTEX_INITIALIZER, .requested = PTHREAD_COND_INITIALIZER};
    dw_status status = setup->background ? DW_OK : open_source(made, error);
    if (status == DW_OK)
        status = dw_thread_start(&made->thread, "dw-feed", run, made, error);
    if (status != DW_OK) {
        destroy(made);
        return status;
    }
    *feed = made;
    return DW_OK;
}

void dw_feed_stop(dw_feed *feed) {
    if (!feed)
        return;
    begin_request(feed)->stop = true;
    bool opening = feed->opening;
    end_request(feed);
    if (opening)
        return;
    pthread_join(feed->thread, NULL);
    destroy(feed);
}
