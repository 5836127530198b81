# Health checks for the four kinds. Merge them into Argo CD's own ConfigMap:
#   kubectl -n argocd patch configmap argocd-cm --patch-file docs/examples/gitops/argocd-cm.yaml
data:
  resource.customizations.health.mixclimb.dev_MixtureRound: &check |
    local health = {status = "Progressing", message = "the operator has yet to see it"}
    local status, asked = obj.status or {}, (obj.metadata.annotations or {})["mixclimb.dev/request"]
    if status.observedGeneration == obj.metadata.generation and status.lastHandledRequest == asked then
      health.status = ({Succeeded = "Healthy", Failed = "Degraded", Suspended = "Suspended"})[status.phase] or "Progressing"
      for _, condition in ipairs(status.conditions or {}) do
        if condition.type == "Ready" then
          health.message = condition.message
        end
      end
    end
    return health
  resource.customizations.health.mixclimb.dev_ProxyExperiment: *check
  resource.customizations.health.mixclimb.dev_TargetArm: *check
  resource.customizations.health.mixclimb.dev_TranslationShard: *check
