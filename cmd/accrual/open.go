package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/server"
)

type openCommand struct {
	As     string `placeholder:"TOKEN_NAME" help:"Sign in as this API token, which only an administrator may ask (default: as yourself)."`
	Server string `placeholder:"ADDRESS" group:"Server access" help:"The server to ask (default: the one that holds --data)."`
	connectFlags
}

func (c *openCommand) Run(ctx context.Context) error {
	address := c.Server
	if address == "" {
		// A server started for this command would be gone before the link was opened.
		local, err := server.Find(c.Data)
		if err != nil {
			return err
		}
		if local == nil {
			return fmt.Errorf("no server holds %s: start one with accrual serve, or name one with --data or --server", c.Data)
		}
		address = local.Address
	}
	return c.call(address, func(conn *client.Client) error {
		link, expires, err := signInLink(ctx, conn, address, c.As)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Open this link in a browser. It works once, until %s.\n", expires.Local().Format("15:04 MST"))
		_, err = fmt.Println(link)
		return err
	})
}

// logPage tells where the page is. It gives no link, since others read logs.
func (c *serveCommand) logPage(log *slog.Logger, address net.Addr) {
	page := url.URL{Scheme: "http", Host: address.String(), Path: "/"}
	if tcp, ok := address.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		page.Host = fmt.Sprint("localhost:", tcp.Port)
	}
	if c.TLSCert != "" {
		page.Scheme = "https"
	}
	how := "run accrual open for a link"
	if c.OIDCClientID != "" {
		how = "at the OIDC provider, or " + how
	}
	log.Info("serving the web page", "url", cmp.Or(c.PublicURL, page.String()), "sign_in", how)
}

// signInLink asks the server at address, to which c is connected, for a link that signs in
// c's own credentials, or else the API token of that name.
func signInLink(ctx context.Context, c *client.Client, address, tokenName string) (link string, expires time.Time, err error) {
	var reached peer.Peer
	resp, err := accrualv1.NewSessionServiceClient(c.Conn()).CreateSignInLink(ctx, &accrualv1.CreateSignInLinkRequest{TokenName: tokenName}, grpc.Peer(&reached))
	if err != nil {
		return "", expires, err
	}
	// Without TLS only the address is sure: localhost may also be ::1, where anyone can take the port.
	page := "http://" + reached.Addr.String()
	if info, secure := reached.AuthInfo.(credentials.TLSInfo); secure {
		address = strings.TrimPrefix(strings.TrimSuffix(address, "/"), "https://")
		page = "https://" + address
		if host, _, err := net.SplitHostPort(address); err == nil && resp.GetPublicUrl() == "" && info.State.PeerCertificates[0].VerifyHostname(host) != nil {
			warn([]string{"the server's certificate does not name " + host + ", so a browser will distrust this link: put the server's name in its place, or give accrual serve a --public-url"})
		}
	}
	expires, err = time.Parse(time.RFC3339, resp.GetExpires())
	return cmp.Or(resp.GetPublicUrl(), page) + "/#code=" + resp.GetCode(), expires, err
}
