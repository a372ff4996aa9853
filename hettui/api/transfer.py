from hettui.api.loading import networks as networks
