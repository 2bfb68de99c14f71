//! Each behaviour that some version of Kubernetes brought, and which of them the present cluster has.

use std::cell::Cell;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::Kubernetes;

macro_rules! features {
    (gates { $($gate:ident: $on:literal,)* } changes { $($(#[$about:meta])* $change:ident: $came:literal,)* }) => {
        /// A feature gate of Kubernetes under its own name, or a change that came without one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature {
            $($gate,)*
            $($(#[$about])* $change,)*
        }

        /// The minor version from which each is on by default.
        const SINCE: &[u8] = &[$($on,)* $($came,)*];
        const GATES: &[(&str, Feature)] = &[$((stringify!($gate), Feature::$gate),)*];
    };
}

features! {
    gates {
        AuthorizePodWebsocketUpgradeCreatePermission: 35,
        CSIServiceAccountTokenSecrets: 35,
        ClearingNominatedNodeNameAfterBinding: 35,
        ClusterTrustBundleProjection: 37,
        ConstrainedImpersonation: 36,
        ContainerRestartRules: 35,
        DRAExtendedResource: 36,
        DeploymentReplicaSetTerminatingReplicas: 35,
        EnvFiles: 35,
        HPAConfigurableTolerance: 35,
        HPAGeneration: 37,
        HPAScaleToZero: 37,
        HostnameOverride: 35,
        ImageVolume: 35,
        InPlacePodLevelResourcesVerticalScaling: 36,
        InPlacePodVerticalScalingInitContainers: 36,
        MaxUnavailableStatefulSet: 37,
        MutableCSINodeAllocatableCount: 35,
        MutablePodResourcesForSuspendedJobs: 36,
        MutableSchedulingDirectivesForSuspendedJobs: 36,
        MutatingAdmissionPolicy: 36,
        PodCertificateRequest: 37,
        PodLevelResourcesFixDefaulting: 37,
        PodLevelResourcesFixKubeletQOSClass: 37,
        PodTopologyLabelsAdmission: 35,
        RelaxedServiceNameValidation: 36,
        ResourceHealthStatus: 36,
        RestartAllContainersOnContainerExits: 36,
        ServiceCIDRStatusFieldWiping: 36,
        StrictIPCIDRValidation: 36,
        VolumeLimitScaling: 37,
    }
    changes {
        /// `sort`, `slice`, `flatten` and the like.
        CelListFunctions: 35,
        /// What came with cel-go 0.29.
        CelRevisions: 37,
        /// The server leaves it to the controller to delete them.
        EndpointsOutliveTheirService: 37,
        /// A rule knows that `metadata.name` is short, so it costs less.
        BoundedNamesInRules: 37,
        /// Some checks come last, in other words, and no fault is reported twice.
        DeclarativeValidation: 37,
        /// The status of a Job that is resumed may have a new `startTime`.
        JobsStartAgain: 35,
        /// A write that does not fit the schema leaves the record of who owns what as it was.
        MisfitsKeepTheirOwners: 37,
        /// A CRD's `format: int32` and `format: float` are ranges.
        NumericFormats: 36,
        /// A write to a pod's status that leaves out its claims keeps them.
        PodsKeepTheirClaimStatuses: 37,
        /// A custom object's status endpoint owns nothing in `metadata`.
        StatusOwnsNoMetadata: 36,
        /// A write to a custom object's status takes nothing in `spec` from those who wrote at another version.
        StatusSparesOtherVersions: 35,
        /// An image volume needs its `reference` in a template too.
        TemplatesNameTheirImageVolumes: 37,
        /// A Scale's own metadata is not checked.
        UncheckedScaleMetadata: 37,
    }
}

impl Feature {
    /// The one that `--feature-gates` knows by this name.
    pub fn gate(name: &str) -> Option<Feature> {
        GATES.iter().find(|(known, _)| *known == name).map(|(_, gate)| *gate)
    }

    pub fn is_on(self) -> bool {
        Features::current().has(self)
    }

    /// What holds with it, or else what holds without.
    pub fn choose<T>(self, with: T, without: T) -> T {
        if self.is_on() { with } else { without }
    }
}

/// Whether messages and tables read as they do from this minor version on. What a client can act on is a [`Feature`].
pub fn is_worded_as(minor: u8) -> bool {
    Features::current().kubernetes.minor() >= minor
}

/// The words from a minor version on, or those before it.
pub fn reworded<T>(minor: u8, new: T, old: T) -> T {
    if is_worded_as(minor) { new } else { old }
}

/// A version of Kubernetes, and the gates that are not at its defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features {
    pub kubernetes: Kubernetes,
    switched_on: u128,
    switched_off: u128,
}

const _: () = assert!(SINCE.len() <= u128::BITS as usize);

thread_local! {
    static CURRENT: Cell<Features> = const { Cell::new(Features::of(Kubernetes::NEWEST)) };
}

impl Features {
    pub const fn of(kubernetes: Kubernetes) -> Self {
        Features { kubernetes, switched_on: 0, switched_off: 0 }
    }

    /// Those of the enclosing [`Features::scope`] or [`Features::enter`].
    pub fn current() -> Self {
        CURRENT.get()
    }

    pub fn switch(&mut self, gate: Feature, is_on: bool) {
        let (to, from) = (&mut self.switched_on, &mut self.switched_off);
        let (to, from) = if is_on { (to, from) } else { (from, to) };
        *to |= 1 << gate as u32;
        *from &= !(1 << gate as u32);
    }

    fn has(self, feature: Feature) -> bool {
        let is_among = |bits: u128| bits & 1 << feature as u32 != 0;
        let is_default = self.kubernetes.minor() >= SINCE[feature as usize];
        is_among(self.switched_on) || is_default && !is_among(self.switched_off)
    }

    /// Makes them the current ones for some work.
    pub fn enter<T>(self, work: impl FnOnce() -> T) -> T {
        struct Outer(Features);
        impl Drop for Outer {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        let _outer = Outer(CURRENT.replace(self));
        work()
    }

    /// The same for a future. A task that it spawns needs a scope of its own.
    pub fn scope<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        Scoped { features: self, work }
    }
}

pin_project_lite::pin_project! {
    struct Scoped<F> {
        features: Features,
        #[pin]
        work: F,
    }
}

impl<F: Future> Future for Scoped<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        this.features.enter(|| this.work.poll(context))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gate_follows_the_version_unless_it_is_switched() {
        let gate = Feature::gate("MaxUnavailableStatefulSet").unwrap();
        let (mut old, mut new) = (Features::of(Kubernetes::V1_36), Features::of(Kubernetes::V1_37));
        assert_eq!([old, new].map(|features| features.enter(|| gate.is_on())), [false, true]);
        old.switch(gate, true);
        new.switch(gate, true);
        new.switch(gate, false);
        assert_eq!([old, new].map(|features| features.enter(|| gate.is_on())), [true, false]);
        assert_eq!(Features::current(), Features::default());
    }
}
