#include "io/ros/dds/domain.h"

#include <dds/ddsi/ddsi_domaingv.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "io/named_option.h"
#include "io/ros/dds/type.h"

#define MAX_DOMAIN_ID 232

#define SETTINGS(text) "<CycloneDDS><Domain>" text "</Domain></CycloneDDS>"

/* The user's configuration follows these, and so replaces them. A port that is numbered by an index
 * can be found without multicast, and a domain has room for 120 of them. Participants come and go,
 * so none may rely on another's endpoints. */
#define DEFAULTS                                                                                   \
    SETTINGS("<Discovery><ParticipantIndex>auto</ParticipantIndex>"                                \
             "<MaxAutoParticipantIndex>119</MaxAutoParticipantIndex></Discovery>"                  \
             "<Internal><SocketReceiveBufferSize max='16MiB'/>"                                    \
             "<BuiltinEndpointSet>full</BuiltinEndpointSet>"                                       \
             "<MaxSampleSize>272MiB</MaxSampleSize></Internal>")

/* What is sent from the loopback address cannot leave the machine. */
#define LOOPBACK                                                                                   \
    SETTINGS("<General><Interfaces><NetworkInterface address='127.0.0.1'/></Interfaces>"           \
             "<AllowMulticast>false</AllowMulticast></General>"                                    \
             "<Discovery><Peers><Peer address='127.0.0.1'/></Peers></Discovery>")

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ros_domain shared;
static dds_entity_t shared_entity;
static unsigned participants;

static bool variable_is(const char *name, const char *value) {
    const char *set = getenv(name);
    return set && dw_text_is_word(set, strlen(set), value);
}

static dw_status read_environment(bool lan, ros_domain *domain, dw_error *error) {
    const char *text = getenv("ROS_DOMAIN_ID");
    double id = 0;
    if (!dw_text_is_empty(text) &&
        !(dw_parse_number(text, 0, MAX_DOMAIN_ID, &id) && id == floor(id)))
        return dw_fail(error, DW_ERROR_USAGE,
                       "ROS_DOMAIN_ID is '%.40s'; it must be a whole number from 0 to %d", text,
                       MAX_DOMAIN_ID);
    bool confined = variable_is("ROS_LOCALHOST_ONLY", "1") ||
                    variable_is("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST");
    *domain = (ros_domain){(uint32_t)id, lan && !confined};
    snprintf(domain->reach, sizeof domain->reach, "ROS 2 domain %u, %s", domain->id,
             domain->lan ? "on the network: DDS has no token, so anyone there can read these "
                           "topics and publish on them"
             : confined  ? "on this machine only, as ROS's environment variables say"
                         : "on this machine only; --lan reaches others");
    return DW_OK;
}

static dw_status create_with(const ros_domain *domain, const char *ours, dw_error *error) {
    const char *users = getenv("CYCLONEDDS_URI");
    char *configuration;
    if (asprintf(&configuration, DEFAULTS ",%s,%s", users ? users : "", ours) < 0)
        return dw_fail_memory(error);
    /* Cyclone's threads must not take the program's signals. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    shared_entity = ros_cyclone.dds_create_domain(domain->id, configuration);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(configuration);
    return shared_entity < 0 ? ros_cyclone_fail(error, shared_entity, "start Cyclone DDS") : DW_OK;
}

/* Cyclone refuses an interface that is named twice, so the user's choice of it must stand alone. */
static dw_status create(const ros_domain *domain, dw_error *error) {
    dw_status status = create_with(domain, domain->lan ? "" : LOOPBACK, error);
    if (status != DW_OK && !domain->lan && !dw_text_is_empty(getenv("CYCLONEDDS_URI")))
        return create_with(domain, "", error);
    return status;
}

static size_t kernel_receive_limit(void) {
    char text[32] = "";
    FILE *setting = fopen("/proc/sys/net/core/rmem_max", "re");
    bool known = setting && fgets(text, sizeof text, setting);
    if (setting)
        fclose(setting);
    return known ? strtoul(text, NULL, 10) : SIZE_MAX;
}

/* Fast DDS announces the machine's network addresses and not its loopback one, and Cyclone takes
 * those to be out of loopback's reach. No setting widens the mask. The kernel still delivers only
 * to addresses of this machine. */
static dw_status confine(struct ddsi_domaingv *state, dw_error *error) {
    for (struct nn_interface *each = state->interfaces;
         each < state->interfaces + state->n_interfaces; each++) {
        if (!each->loopback)
            return dw_fail(error, DW_ERROR_DENIED,
                           "CYCLONEDDS_URI names the interface %s, which lets other machines in; "
                           "add --lan to allow that",
                           each->name);
        memset(each->netmask.address, 0, sizeof each->netmask.address);
    }
    return DW_OK;
}

/* Only a participant's type leads to what Cyclone made of the configuration. The participant must
 * be one that stays: what peers announce to one that is deleted is not announced again. */
static dw_status adjust(dds_entity_t participant, ros_domain *domain, dw_error *error) {
    const struct ddsi_sertype *type;
    dds_entity_t topic = ros_topic_create(participant, "/tf", ROS_TRANSFORMS, &type);
    if (topic < 0)
        return ros_cyclone_fail(error, topic, "join the DDS domain");
    struct ddsi_domaingv *state =
        (struct ddsi_domaingv *)type->gv.v; // NOLINT(performance-no-int-to-ptr);
    domain->receive_buffer =
        DW_MIN(kernel_receive_limit(), state->config.socket_rcvbuf_size.max.value);
    return domain->lan ? DW_OK : confine(state, error);
}

static void leave(dds_entity_t participant) {
    if (participant > 0)
        ros_cyclone.dds_delete(participant);
    if (--participants == 0)
        ros_cyclone.dds_delete(shared_entity);
}

static dw_status add_participant(dds_entity_t *participant, ros_domain *domain, dw_error *error) {
    bool first = participants++ == 0;
    *participant = ros_cyclone.dds_create_participant(domain->id, NULL, NULL);
    if (*participant < 0)
        return ros_cyclone_fail(error, *participant, "join the DDS domain");
    if (first) {
        DW_TRY(adjust(*participant, domain, error));
        shared = *domain;
    }
    domain->receive_buffer = shared.receive_buffer;
    return DW_OK;
}

static dw_status join(dds_entity_t *participant, ros_domain *domain, dw_error *error) {
    DW_TRY(ros_cyclone_load(error));
    if (participants && (domain->id != shared.id || domain->lan != shared.lan))
        return dw_fail(error, DW_ERROR_USAGE,
                       "this process is in ROS 2 already, with another domain or choice of lan");
    if (!participants)
        DW_TRY(create(domain, error));
    dw_status status = add_participant(participant, domain, error);
    if (status != DW_OK)
        leave(*participant);
    return status;
}

dw_status ros_domain_join(bool lan, dds_entity_t *participant, ros_domain *domain,
                          dw_error *error) {
    DW_TRY(read_environment(lan, domain, error));
    pthread_mutex_lock(&lock);
    dw_status status = join(participant, domain, error);
    pthread_mutex_unlock(&lock);
    return status;
}

void ros_domain_leave(dds_entity_t participant) {
    pthread_mutex_lock(&lock);
    leave(participant);
    pthread_mutex_unlock(&lock);
}
