package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/accrual/accrual/server"
	"github.com/accrual/accrual/server/auth"
)

type serveCommand struct {
	Config configFile `placeholder:"FILE" help:"A YAML file whose keys are these flags. A flag comes first, and then its variable."`
	Listen string     `placeholder:"HOST:PORT" default:"${address}" help:"Address for gRPC and HTTP (default: ${default})."`
	Models string     `placeholder:"DIR" help:"Folder of models, which is watched for changes (default: ./models, which is created)."`
	Data   string     `placeholder:"DIR" default:"${home}/data" help:"The server's private folder (default: ${default})."`
	pluginFlags
	databaseFlags

	TLSCert           string            `group:"Access" placeholder:"FILE" help:"The server's certificate chain, which is reloaded when it changes."`
	TLSKey            string            `group:"Access" placeholder:"FILE" help:"Its key."`
	TLSClientCA       string            `group:"Access" placeholder:"FILE" name:"tls-client-ca" help:"Accept client certificates from this CA."`
	RequireClientCert bool              `group:"Access" help:"Fail a handshake without one."`
	CertificateRoles  map[string]string `group:"Access" placeholder:"NAME=ROLE;…" help:"The roles of client certificates, by a name in them."`
	RequireAuth       bool              `group:"Access" help:"Need credentials for every call, on loopback too."`
	OIDCIssuer        string            `group:"Access" placeholder:"URL" name:"oidc-issuer" help:"Accept bearer tokens from this provider."`
	OIDCAudience      string            `group:"Access" placeholder:"TEXT" name:"oidc-audience" help:"The audience that they must name."`
	OIDCRolesClaim    string            `group:"Access" placeholder:"CLAIM" name:"oidc-roles-claim" help:"The claim that gives roles (default: roles)."`
	OIDCRoles         map[string]string `group:"Access" placeholder:"VALUE=ROLE;…" name:"oidc-roles" help:"The roles of that claim's values."`
	OIDCCA            string            `group:"Access" placeholder:"FILE" name:"oidc-ca" help:"The provider's CA, in place of the system's."`
	Hosts             []string          `group:"Access" placeholder:"NAME" help:"Host names that the server goes by, besides localhost and its certificate's."`

	PublicURL            string        `group:"Web page" placeholder:"URL" name:"public-url" help:"Where browsers reach the server, such as https://accrual.example.org."`
	OIDCClientID         string        `group:"Web page" placeholder:"ID" name:"oidc-client-id" help:"Let people sign in at the OIDC provider, which knows the server by this id."`
	OIDCClientSecretFile string        `group:"Web page" placeholder:"FILE" name:"oidc-client-secret-file" help:"Holds that client's secret, if it has one."`
	OIDCScopes           []string      `group:"Web page" placeholder:"SCOPE" name:"oidc-scopes" help:"Scopes to ask for besides openid."`
	SessionTime          time.Duration `group:"Web page" default:"${session_time}" help:"How long a sign-in lasts."`
	SessionIdle          time.Duration `group:"Web page" default:"${session_idle}" help:"How long it lasts without a call."`

	HealthListen string `group:"Operations" placeholder:"HOST:PORT" help:"Also answer gRPC health checks here, and nothing else, with no TLS and no credentials."`

	MaxCalls   uint16        `group:"Operations" default:"${max_calls}" placeholder:"N" help:"How many calls each caller may have in flight (default: ${default})."`
	DrainTime  time.Duration `group:"Operations" default:"${drain_time}" help:"How long calls in flight have to finish at a stop."`
	LogFormat  string        `group:"Operations" default:"text" enum:"text,json" help:"text or json."`
	LogLevel   slog.Level    `group:"Operations" placeholder:"LEVEL" help:"debug, info, warn or error (default: info)."`
	Traces     string        `group:"Operations" placeholder:"URL" help:"Send traces to this OTLP collector over gRPC, such as https://collector:4317."`
	TraceShare float64       `group:"Operations" default:"0.01" help:"The share of calls that is traced, besides those that their callers trace."`
}

func (c *serveCommand) config() (server.Config, error) {
	if c.MaxCalls == 0 || c.DrainTime <= 0 {
		return server.Config{}, errors.New("--max-calls and --drain-time must be above 0")
	}
	config, err := c.serverConfig()
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if config.Log = slog.New(slog.NewTextHandler(os.Stderr, options)); c.LogFormat == "json" {
		config.Log = slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	config.Plugins.WorkDir, config.Database = filepath.Join(c.Data, "plugin-work"), c.database()
	config.Auth = auth.Config{
		CertFile: c.TLSCert, KeyFile: c.TLSKey, ClientCAFile: c.TLSClientCA, RequireClientCertificate: c.RequireClientCert,
		CertificateRoles: c.CertificateRoles, Required: c.RequireAuth,
		PublicURL: c.PublicURL, SessionTime: c.SessionTime, SessionIdle: c.SessionIdle,
		OIDC: auth.OIDCConfig{
			Issuer: c.OIDCIssuer, Audience: c.OIDCAudience, RolesClaim: c.OIDCRolesClaim, CAFile: c.OIDCCA, Roles: c.OIDCRoles,
			ClientID: c.OIDCClientID, ClientSecretFile: c.OIDCClientSecretFile, Scopes: c.OIDCScopes,
		},
	}
	config.Hosts, config.Calls, config.DrainTime, config.Traces, config.TraceShare = c.Hosts, int(c.MaxCalls), c.DrainTime, c.Traces, c.TraceShare
	return config, err
}

func (c *serveCommand) Run(ctx context.Context) (err error) {
	ctx, stop := untilSignal(ctx)
	defer stop()
	if _, _, err := net.SplitHostPort(c.Listen); err != nil {
		return fmt.Errorf("--listen %s: give HOST:PORT, such as 127.0.0.1:7466, or :PORT for every interface", c.Listen)
	}
	config, err := c.config()
	if err != nil {
		return err
	}
	s := server.New(config)
	defer func() { err = errors.Join(err, s.Close()) }()
	if err := s.OpenData(ctx, c.Data); err != nil {
		return err
	}
	listener, err := s.Listen(ctx, c.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if c.Models == "" {
		c.Models = "models"
		if err := os.MkdirAll(c.Models, 0o700); err != nil {
			return err
		}
	}
	if err := s.Watch(c.Models); err != nil {
		return err
	}
	if c.HealthListen != "" {
		address, stop, err := s.ServeHealth(ctx, c.HealthListen)
		if err != nil {
			return fmt.Errorf("--health-listen: %w", err)
		}
		defer stop()
		config.Log.Info("answering health checks", "address", address.String())
	}
	config.Log.Info("listening", "address", listener.Addr().String(), "models", c.Models, "tls", c.TLSCert != "")
	c.logPage(config.Log, listener.Addr())
	return s.Serve(ctx, listener)
}
