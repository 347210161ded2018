#include "io/ros/dds/domain.h"

#include <dds/ddsi/ddsi_domaingv.h>
#include <dds/ddsi/ddsi_tran.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "io/ros/dds/type.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ros_domain shared;
static dds_entity_t shared_entity;
static unsigned participants;

static dw_status create_with(const ros_domain *domain, const char *ours, dw_error *error) {
    const char *users = getenv("CYCLONEDDS_URI");
    char *configuration;
    if (asprintf(&configuration, "%s,%s,%s", domain->settings.xml, users ? users : "", ours) < 0)
        return dw_fail_memory(error);
    /* Cyclone's threads must not take the program's signals. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    shared_entity = ros_cyclone.dds_create_domain(domain->settings.domain_id, configuration);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(configuration);
    return shared_entity < 0 ? ros_cyclone_fail(error, shared_entity, "start Cyclone DDS") : DW_OK;
}

/* Cyclone refuses an interface that is named twice, so the user's choice of it must stand alone. */
static dw_status create(const ros_domain *domain, dw_error *error) {
    bool lan = domain->settings.lan;
    dw_status status = create_with(domain, lan ? "" : ros_loopback_xml, error);
    if (status != DW_OK && !lan && !dw_text_is_empty(getenv("CYCLONEDDS_URI")))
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

/* The state is no part of Cyclone's interface, and another build of it may lay that out anew. */
static bool is_as_compiled(const struct ddsi_domaingv *state, uint32_t domain_id) {
    const struct nn_interface *first = state->interfaces;
    return state->config.domainId == domain_id && state->n_interfaces >= 1 &&
           state->n_interfaces <= MAX_XMIT_CONNS && first->loc.kind > NN_LOCATOR_KIND_RESERVED &&
           first->extloc.kind == first->loc.kind;
}

/* Cyclone listens on every interface, and a machine that runs containers may route from the
 * loopback address. Kernels before 5.7 refuse this to all but root, which leaves just that address.
 */
static void bind_to_interface(struct ddsi_tran_conn *connection, const char *name) {
    if (connection)
        setsockopt(connection->m_base.m_handle_fn(&connection->m_base), SOL_SOCKET, SO_BINDTODEVICE,
                   name, strlen(name));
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
    struct ddsi_tran_conn *connections[] = {state->xmit_conns[0], state->disc_conn_uc,
                                            state->data_conn_uc, state->disc_conn_mc,
                                            state->data_conn_mc};
    for (size_t i = 0; i < DW_COUNT(connections); i++)
        bind_to_interface(connections[i], state->interfaces[0].name);
    return DW_OK;
}

/* Only a participant's type leads to what Cyclone made of the configuration. The participant must
 * be one that stays: what peers announce to one that is deleted is not announced again. */
static dw_status adjust(dds_entity_t participant, ros_domain *domain, dw_error *error) {
    const struct ddsi_sertype *type;
    dds_entity_t topic = ros_topic_create(participant, "/tf", ROS_TRANSFORMS, &type);
    if (topic < 0)
        return ros_cyclone_fail(error, topic, "join the DDS domain");
    struct ddsi_domaingv *state;
    memcpy(&state, (const void *)&type->gv, sizeof type->gv);
    if (!is_as_compiled(state, domain->settings.domain_id))
        return dw_fail(error, DW_ERROR_UNSUPPORTED, ROS_OTHER_CYCLONE);
    domain->receive_buffer =
        DW_MIN(kernel_receive_limit(), state->config.socket_rcvbuf_size.max.value);
    return domain->settings.lan ? DW_OK : confine(state, error);
}

static void leave(dds_entity_t participant) {
    if (participant > 0)
        ros_cyclone.dds_delete(participant);
    if (--participants == 0)
        ros_cyclone.dds_delete(shared_entity);
}

static dw_status add_participant(dds_entity_t *participant, ros_domain *domain, dw_error *error) {
    bool first = participants++ == 0;
    *participant = ros_cyclone.dds_create_participant(domain->settings.domain_id, NULL, NULL);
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
    if (participants && (domain->settings.domain_id != shared.settings.domain_id ||
                         domain->settings.lan != shared.settings.lan))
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
    DW_TRY(ros_settings_read(lan, &domain->settings, error));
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
